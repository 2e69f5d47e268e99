// Whether two arguments share memory. The answer is exact, so views that interleave in one buffer are told apart.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "formats/matrix.hpp"

namespace lacuna {

// A dense argument whose type, sizes and strides are sound. Its pointer is checked only once it is known to be needed.
struct Operand {
  const char* name;
  Dimensions extents;
  View view;
};

inline Matrix matrix_of(const Operand& dense) { return {dense.extents, dense.view.type, dense.view}; }

// The bytes of a view's elements. Its span has been checked. Without data or elements it has no bytes.
struct Region {
  const char* name = "";
  const void* data = nullptr;
  int64_t element_bytes = 1;
  Dimensions extents{};
  int64_t row_stride = 0;  // strides count elements
  int64_t col_stride = 0;
  int64_t batch_stride = 0;

  [[nodiscard]] bool empty() const { return data == nullptr || extents.empty(); }
  [[nodiscard]] uintptr_t first() const { return reinterpret_cast<uintptr_t>(data); }
  // From the first byte to just past the last.
  [[nodiscard]] uint64_t span() const {
    const uint64_t last =
        (extents.rows - 1) * row_stride + (extents.cols - 1) * col_stride + (extents.batch - 1) * batch_stride;
    return (last + 1) * element_bytes;
  }
};

inline Region region_of(const char* name, const View& view, const Dimensions& extents) {
  return {name, view.data, size_of(view.type), extents, view.row_stride, view.col_stride, view.batch_stride};
}

inline Region region_of(const Operand& operand) { return region_of(operand.name, operand.view, operand.extents); }

template <class Element>
Region region_of(const char* name, const Element* array, int64_t count) {
  return {name, array, sizeof(Element), {1, count, 1}, 0, 1, 0};
}

// A matrix's arrays: its values first. A format with fewer leaves the others empty.
using Regions = std::array<Region, 5>;
Regions regions_of(const Matrix& matrix);

// Neither region may be empty.
bool share_a_byte(const Region& a, const Region& b);

inline bool overlap(const Region& a, const Region& b) {
  if (a.empty() || b.empty()) return false;
  const bool spans_meet = a.first() <= b.first() ? b.first() - a.first() < a.span() : a.first() - b.first() < b.span();
  return spans_meet && share_a_byte(a, b);
}

[[noreturn]] void refuse_overlap(const Region& written, const Region& other);

inline void check_apart(const Region& written, const Region& other) {
  if (overlap(written, other)) refuse_overlap(written, other);
}

inline void check_apart(const Region& written, const Regions& others) {
  for (const Region& other : others) check_apart(written, other);
}

// For a call that can work in place: either each element of the input lies where the output's does, or none meets any.
void check_same_or_apart(const Operand& input, const Operand& output);

}  // namespace lacuna
