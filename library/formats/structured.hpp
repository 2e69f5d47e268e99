// The arrays of a 2:4 matrix, after the API has checked their extents. docs/formats.md has the layout.
#pragma once

#include "common/problem.hpp"

namespace lacuna {

// A batch that is broadcast has batch strides of 0.
struct Structured {
  std::byte* values = nullptr;
  uint8_t* positions = nullptr;
  lacuna_type type = LACUNA_F16;
  int64_t values_row_stride = 0;
  int64_t values_batch_stride = 0;
  int64_t positions_row_stride = 0;
  int64_t positions_batch_stride = 0;
};

using StructuredProduct = Product<Structured>;

inline View values_of(const Structured& a) {
  return {a.values, a.type, false, a.values_row_stride, 1, a.values_batch_stride};
}

inline View positions_of(const Structured& a) {
  return {
      reinterpret_cast<std::byte*>(a.positions), LACUNA_I8, false, a.positions_row_stride, 1, a.positions_batch_stride};
}

}  // namespace lacuna
