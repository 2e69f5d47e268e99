// From a file's element type to the one that the caller wants.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "io/dtype.hpp"

namespace lacuna::io {

// Rounds to nearest, ties to even. It refuses what would become another number altogether: a value past the type's
// range, a fraction for an integer type, an imaginary part for a real one.
void cast(const Dtype& from, const std::byte* input, int64_t count, const Dtype& to, std::byte* output);
std::vector<std::byte> cast(const Dtype& from, std::vector<std::byte> elements, const Dtype& to);

}  // namespace lacuna::io
