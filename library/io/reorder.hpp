#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "io/tensor.hpp"

namespace lacuna::io {

// From the order in which the first axis varies fastest to C's. For a matrix that is the transposition.
std::vector<std::byte> from_fortran_order(const std::byte* elements, const Shape& shape, int64_t element_bytes);

}  // namespace lacuna::io
