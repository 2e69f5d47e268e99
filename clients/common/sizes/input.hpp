// From the bytes of a size file to its text, in UTF-8. All here throws BadSizeFile.
#pragma once

#include <iconv.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

struct gzFile_s;

namespace lacuna::clients::sizes {

// Without its folder and its .gz.
std::filesystem::path unpacked_name(const std::filesystem::path& path);

// The first bytes tell whether the file is in UTF-16, or is no text at all.
class Decoder {
 public:
  explicit Decoder(std::string path);

  // The bytes may end within a character.
  std::string text_of(std::string_view bytes);

 private:
  void start(std::string_view bytes);

  std::string path_;
  bool has_started_ = false;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> from_utf16_{nullptr, iconv_close};
  std::string undecoded_;
};

// A file, gzipped or not. It is read once from its start, so it may be a pipe.
class Input {
 public:
  explicit Input(std::string path);

  // More than YAML may have, unless the file ends first. Empty at its end.
  std::string next_piece();

 private:
  std::string path_;
  Decoder decoder_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace lacuna::clients::sizes
