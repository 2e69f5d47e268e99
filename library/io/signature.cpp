#include "io/signature.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace lacuna::io {
namespace {

struct Signature {
  std::string_view start;
  const char* cause;
};

constexpr const char* web_page = "it is a web page: download the file itself";
constexpr const char* utf_16 = "it is text in UTF-16: save it as UTF-8";

constexpr std::array signatures{
    Signature{"version https://git-lfs", "it is a Git LFS pointer, and not the file itself: run 'git lfs pull'"},
    Signature{"/annex/objects/", "it is a git-annex pointer, and not the file itself: run 'git annex get'"},
    Signature{"<!DOCTYPE", web_page},
    Signature{"<!doctype", web_page},
    Signature{"<html", web_page},
    Signature{"PK\3\4", "it is a zip archive, such as an .npz file or what torch.save writes"},
    Signature{"GGUF", "it is a GGUF file, which Lacuna does not read"},
    Signature{"\x1f\x8b\x08", "it is compressed with gzip: unpack it first"},
    Signature{"\xff\xfe", utf_16},
    Signature{"\xfe\xff", utf_16},
};

}  // namespace

void refuse_known_signature(const Source& source) {
  constexpr int64_t longest = 32;
  const std::string start = source.text(0, std::min(longest, source.size));
  for (const Signature& signature : signatures) {
    if (start.starts_with(signature.start)) bad_file(signature.cause);
  }
}

}  // namespace lacuna::io
