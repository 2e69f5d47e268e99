#include "common/sizes/content.hpp"

#include <utility>

namespace lacuna::clients::sizes {

using namespace std::string_view_literals;

std::string_view packaging_of(std::string_view start) {
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"BZh9", "it is compressed with bzip2; unpack it first"},
      {"\xfd\x37zXZ", "it is compressed with xz; unpack it first"},
      {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
      {"PK\x03\x04", "it is a zip archive; unpack it first"},
      {"version https://git-lfs", "it is a Git LFS pointer, not the file itself; fetch that with 'git lfs pull'"}};
  for (const auto& [signature, cause] : signatures) {
    if (start.starts_with(signature)) return cause;
  }
  if (start.size() > 263 && start.substr(257, 5) == "ustar" && start[99] == 0)
    return "it is a tar archive; unpack it first";
  return {};
}

std::string_view matrix_content_of(std::string_view start) {
  if (start.starts_with("%%MatrixMarket") || start.starts_with("\x93NUMPY")) {
    return "it is a matrix, not a size file; name it with --matrix";
  }
  // The upper bytes of the header's length, and the header's first letter.
  if (start.size() > 8 && start.substr(4, 5) == "\0\0\0\0{"sv) return "it is a safetensors checkpoint, not a size file";
  return {};
}

// As in YAML, a text starts with a byte-order mark or with ASCII.
const char* utf16_encoding_of(std::string_view start) {
  if (start.size() < 4) return nullptr;
  if ((start.starts_with("\xff\xfe") || (start[0] != 0 && start[1] == 0)) && (start[2] != 0 || start[3] != 0)) {
    return "UTF-16LE";
  }
  return start.starts_with("\xfe\xff") || (start[0] == 0 && start[1] != 0) ? "UTF-16BE" : nullptr;
}

}  // namespace lacuna::clients::sizes
