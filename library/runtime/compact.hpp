// The layout of a compact matrix's arrays, and quantising.
#pragma once

#include "runtime/sparse.hpp"

namespace lacuna {

struct CompactPointers {
  void* values;
  const void* pattern;
  const void* scales = nullptr;
  const void* zero_points = nullptr;
};

// Gives a its views, of arrays without gaps. Its other fields say what the matrix is.
void place(Compact& a, const Dimensions& extents, lacuna_type scale_type, const CompactPointers& pointers);

// A compact matrix in arrays of its own, with its codes and scales.
Owned clone(Device& device, const Matrix& from);

// The matrix is valid, and is 2:4 or a bitmap.
Owned quantize(Device& device, const Matrix& from, lacuna_codes codes, int group_bits, bool has_zero_points);

}  // namespace lacuna
