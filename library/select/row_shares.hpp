// How the kernel of the family `rows` shares a product out among its blocks, and what that costs.
#pragma once

#include <algorithm>

#include "select/kernel_spec.hpp"
#include "select/select.hpp"

namespace lacuna {

inline constexpr int rows_threads = 256;
inline constexpr int round_entries = 512;  // that a block holds in shared memory
inline constexpr int row_weight = 2;       // storing a row of D counts as so many entries

// The columns of B that one lane takes: a chunk, unless their sums would need too many registers.
constexpr int lane_columns(Operands operands) {
  return operands == Operands::widened ? 4 : std::min(8, 16 / stored_bytes(operands));
}

struct RowShares {
  int lanes = 1;  // that work on one entry together: a power of two
  int tile_cols = 1;
  int64_t tiles = 1;   // across N
  int64_t shares = 1;  // of one item's entries and rows, for each tile: a multiple of the splits
};

// A long row is cut only where one of `splits` equal parts of the matrix ends.
RowShares row_shares(const Shape& shape, Operands operands, int splits, const DeviceTraits& device);

// That the workspace has counters and room for.
int most_row_splits(const Shape& shape, Operands operands, const DeviceTraits& device);

double estimated_rows_us(const Shape& shape, Operands operands, int splits, const DeviceTraits& device);

}  // namespace lacuna
