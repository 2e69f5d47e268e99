#include "common/sizes/input.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <cstdint>
#include <system_error>
#include <utility>

#include "common/sizes/content.hpp"
#include "common/sizes/limits.hpp"
#include "common/sizes/size_file.hpp"
#include "common/sizes/source.hpp"
#include "common/text.hpp"

namespace lacuna::clients::sizes {

std::filesystem::path unpacked_name(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".gz" ? path.stem() : path.filename();
}

Decoder::Decoder(std::string path) : path_(std::move(path)) {}

void Decoder::start(std::string_view bytes) {
  for (const std::string_view cause : {packaging_of(bytes), matrix_content_of(bytes)}) {
    if (!cause.empty()) throw BadSizeFile(fmt::format("{}: {}", path_, cause));
  }
  const char* const encoding = utf16_encoding_of(bytes);
  if (encoding == nullptr) return;
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    throw BadSizeFile(fmt::format("{}: it is in {}, which this system's iconv lacks", path_, encoding));
  }
  from_utf16_.reset(opened);
}

std::string Decoder::text_of(std::string_view bytes) {
  if (!std::exchange(has_started_, true)) start(bytes);
  if (!from_utf16_) return std::string(bytes);
  undecoded_ += bytes;
  std::string text(2 * undecoded_.size(), 0);
  char* from = undecoded_.data();
  char* to = text.data();
  size_t left = undecoded_.size();
  size_t room = text.size();
  if (iconv(from_utf16_.get(), &from, &left, &to, &room) == static_cast<size_t>(-1) && errno != EINVAL) {
    throw BadSizeFile(path_ + ": it starts as UTF-16, but is damaged");
  }
  undecoded_.erase(0, undecoded_.size() - left);
  text.resize(text.size() - room);
  return text;
}

Input::Input(std::string path) : path_(std::move(path)), decoder_(path_), file_(gzopen(path_.c_str(), "rb"), gzclose) {
  if (!file_) throw BadSizeFile(fmt::format("{}: {}", path_, std::generic_category().message(errno)));
  if (std::filesystem::is_directory(path_)) throw BadSizeFile(path_ + ": is a folder, not a size file");
}

std::string Input::next_piece() {
  std::string piece;
  for (std::string block(1 << 16, 0); piece.size() <= most_yaml_bytes;) {
    const int bytes = gzread(file_.get(), block.data(), block.size());
    int error = Z_OK;
    const char* const message = gzerror(file_.get(), &error);  // it starts with the path
    if (error == Z_ERRNO) throw BadSizeFile(message);
    if (error != Z_OK) throw BadSizeFile(fmt::format("{}, so its gzip data is damaged or cut off", message));
    if (bytes <= 0) break;
    piece += decoder_.text_of(std::string_view(block).substr(0, bytes));
  }
  return piece;
}

}  // namespace lacuna::clients::sizes
