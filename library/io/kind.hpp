// The kind of a file, by the end of its path.
#pragma once

#include <cstdint>
#include <string>

#include "io/text.hpp"

namespace lacuna::io {

enum class FileKind : uint8_t { unknown, safetensors, index, npy, matrix_market, smtx };

inline FileKind kind_of(const std::string& path) {
  const std::string lower = lower_case(path);
  if (lower.ends_with(".safetensors")) return FileKind::safetensors;
  if (lower.ends_with(".json")) return FileKind::index;
  if (lower.ends_with(".npy")) return FileKind::npy;
  if (lower.ends_with(".mtx")) return FileKind::matrix_market;
  return lower.ends_with(".smtx") ? FileKind::smtx : FileKind::unknown;
}

}  // namespace lacuna::io
