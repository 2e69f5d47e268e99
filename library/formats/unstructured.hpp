// CSR and blocked-ELL arrays after the API has checked them. A batch that is broadcast has batch strides of 0.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/problem.hpp"
#include "formats/parcels.hpp"

namespace lacuna {

inline constexpr int64_t largest_block = int64_t{1} << 24;

// A matrix's skew is told by its heaviest band: the most entries in so many rows, from a multiple of this on.
inline constexpr int64_t census_rows = 32;

// Without entries, no array may be read.
struct Csr {
  Indices offsets;
  Indices indices;
  View values;  // one row; absent if all are ones
  int64_t entries = 0;
  int64_t heaviest_band = 0;  // 0 unless optimising found it; only speed depends on it
  Parcels parcels = {};       // likewise

  // Then `entries` counts those of all batch items.
  [[nodiscard]] bool is_stacked() const { return offsets.batch_stride != 0 && indices.batch_stride == 0; }
};

struct BlockedEll {
  Indices indices;
  View values;  // row-major, with width * block_size columns; absent if all are ones
  int64_t block_size = 1;
  int64_t width = 0;
};

inline SparseRows rows_of(const Csr& a) {
  if (a.entries == 0) return {};
  return {.offsets = a.offsets, .indices = a.indices, .values = a.values, .entries = static_cast<uint64_t>(a.entries)};
}

inline SparseRows rows_of(const BlockedEll& a, int64_t rows) {
  return {.offsets = {},
          .indices = a.indices,
          .values = a.values,
          .entries = static_cast<uint64_t>(rows * a.width * a.block_size),
          .block_size = a.block_size,
          .width = a.width,
          .block_reciprocal = 1.0 / static_cast<double>(a.block_size)};
}

using CsrProduct = Product<Csr>;
using BlockedEllProduct = Product<BlockedEll>;

}  // namespace lacuna
