#include "io/signature.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace lacuna::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view gzip_start = "\x1f\x8b\x08";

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
    Signature{"PK\5\6", "it is an empty zip archive"},
    Signature{"GGUF", "it is a GGUF file, which Lacuna does not read"},
    Signature{gzip_start, "it is compressed with gzip: unpack it first"},
    Signature{"BZh", "it is compressed with bzip2: unpack it first"},
    Signature{"\xfd\x37zXZ", "it is compressed with xz: unpack it first"},
    Signature{"\x28\xb5\x2f\xfd", "it is compressed with zstd: unpack it first"},
    Signature{"MATLAB ", "it is a MATLAB file, which Lacuna does not read: use the Matrix Market form"},
    Signature{"\xff\xfe", utf_16},
    Signature{"\xfe\xff", utf_16},
};

bool has_at(const Source& source, int64_t offset, std::string_view bytes) {
  return offset + std::ssize(bytes) <= source.size && source.text(offset, bytes.size()) == bytes;
}

// The upper bytes of the header's length, and the header's first letter. The lower bytes can be anything.
bool is_safetensors(const Source& source) { return has_at(source, 4, "\0\0\0\0{"sv); }

}  // namespace

bool is_gzip(const Source& source) { return has_at(source, 0, gzip_start) && !is_safetensors(source); }

FileKind kind_of(const Source& source, const std::string& path) {
  if (has_at(source, 0, "\x93NUMPY")) return FileKind::npy;
  if (has_at(source, 0, "%%MatrixMarket")) return FileKind::matrix_market;
  if (is_safetensors(source)) return FileKind::safetensors;
  const bool is_zip = has_at(source, 0, "PK\3\4");
  const bool is_tar = has_at(source, 257, "ustar\0"sv) || has_at(source, 257, "ustar  \0"sv);
  return is_zip || is_tar ? FileKind::tar_or_zip : kind_of(without_gz(path));
}

void refuse_known_signature(const Source& source) {
  constexpr int64_t longest = 32;
  const std::string start = source.text(0, std::min(longest, source.size));
  for (const Signature& signature : signatures) {
    if (start.starts_with(signature.start)) bad_file(signature.cause);
  }
}

}  // namespace lacuna::io
