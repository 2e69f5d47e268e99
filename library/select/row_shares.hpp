// How the kernel of the family `rows` shares a product out among its blocks, and what that costs. A block takes a band
// of rows. A band that turns out to be heavy is left to helpers, of which there is one for each split.
#pragma once

#include <algorithm>
#include <optional>

#include "select/kernel_spec.hpp"
#include "select/select.hpp"

namespace lacuna {

inline constexpr int rows_blocks = 4;      // on a compute unit
inline constexpr int longest_uncut = 512;  // a longer row may be cut among helpers
inline constexpr int row_weight = 2;       // storing a row of D counts as so many entries

// The columns of B that one lane takes, as far as there are registers for their sums.
constexpr int lane_columns(Operands operands) {
  if (operands == Operands::widened) return 4;
  return stored_bytes(operands) <= 4 ? 8 : 16 / stored_bytes(operands);
}

// Their sums as a lane keeps them, in whole chunks. Integer sums have a count of bad indices beside them.
constexpr int lane_sums_bytes(Operands operands) {
  return lane_columns(operands) * sum_bytes(operands) + (operands == Operands::i8 ? 16 : 0);
}

// That one load takes. The two pieces of f32 lie apart, so that each load of a wave is contiguous.
constexpr int piece_columns(Operands operands) { return std::min(lane_columns(operands), 16 / stored_bytes(operands)); }

// The entries whose rows of B a lane has in flight.
constexpr int run_entries(Operands operands) { return stored_bytes(operands) == 2 ? 4 : 2; }

struct RowShares {
  int lanes = 1;      // that work on one entry together: a power of two
  int band_rows = 1;  // likewise
  int64_t tiles = 1;  // across N
  int64_t bands = 1;
  int helpers = 0;  // of each tile
};

RowShares row_shares(const Shape& shape, Operands operands, int splits, const DeviceTraits& device);

// Of an item with at most so many entries.
struct HelperShares {
  int64_t length;  // in entries and weighted rows
  int64_t heavy;   // a band with more entries is theirs
};

HelperShares helper_shares(const RowShares& plan, Operands operands, int64_t m, int64_t entries);

// Empty if the grid or the workspace is too small.
std::optional<double> estimated_rows_us(const Shape& shape, Operands operands, int splits, const DeviceTraits& device);

}  // namespace lacuna
