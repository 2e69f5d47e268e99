#pragma once

#include "common/unstructured.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna {

// CSR, or blocked-ELL as rows of equal length in which some entries do not count.
struct SparseRows {
  Indices offsets;  // absent unless it is CSR that has entries
  Indices indices;
  View values;
  int64_t block_size = 0;  // 0 for CSR
  int64_t width = 0;

  [[nodiscard]] LACUNA_DEVICE int64_t start_of(int64_t item, int64_t row) const {
    return offsets.data != nullptr ? offsets.at(item, row) : row * width * block_size;
  }
};

struct RowsArguments {
  int64_t m;
  int64_t n;
  int64_t k;
  SparseRows a;
  View b;
  bool b_is_wide;  // a lane may load its columns at once
  bool has_chiplets;
  int lane_bits;  // 2^this lanes work on an entry together
  uint32_t works;
  Divisor shares;
  Divisor tiles;
  Divisor shares_per_split;
  int splits;
  Output output;
};

}  // namespace lacuna
