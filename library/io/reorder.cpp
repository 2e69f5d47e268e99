#include "io/reorder.hpp"

#include <algorithm>
#include <cstring>

namespace lacuna::io {
namespace {

// Where Fortran's order has the column that is this one in C's.
int64_t fortran_column(int64_t col, const Shape& shape) {
  int64_t reversed = 0;
  for (size_t axis = shape.size(); axis-- > 1;) {
    reversed = reversed * shape[axis] + col % shape[axis];
    col /= shape[axis];
  }
  return reversed;
}

}  // namespace

std::vector<std::byte> from_fortran_order(const std::byte* elements, const Shape& shape, int64_t element_bytes) {
  const int64_t count = element_count(shape);
  std::vector<std::byte> reordered(count * element_bytes);
  if (count == 0) return reordered;
  const int64_t rows = shape.empty() ? 1 : shape[0];
  const int64_t cols = count / rows;
  constexpr int64_t band = 32;  // so few rows stay in the cache until they are full
  for (int64_t first = 0; first < rows; first += band) {
    for (int64_t col = 0; col < cols; ++col) {
      const std::byte* column = elements + fortran_column(col, shape) * rows * element_bytes;
      for (int64_t row = first; row < std::min(first + band, rows); ++row) {
        std::memcpy(&reordered[(row * cols + col) * element_bytes], column + row * element_bytes, element_bytes);
      }
    }
  }
  return reordered;
}

}  // namespace lacuna::io
