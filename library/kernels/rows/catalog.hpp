// The instances of the product entry by entry, and how they share a product out among their blocks. A block takes a
// band of rows. A band that turns out to be heavy is left to helpers, of which there is one for each split.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::rows {

struct Loop {
  using enum Operands;
  static constexpr Operands kinds[] = {f16, bf16, i8, widened, f32, f64, c32, c64};
  static constexpr Operands copied_kinds[] = {f16, bf16, f32};

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    catalog_rows::add_for_every_chip(kinds, LACUNA_ROUTE_CSR, add);
    catalog_rows::add_for_every_chip(copied_kinds, LACUNA_ROUTE_CSR, [&](KernelSpec spec) {
      spec.b_along_k = false;
      add(spec);
    });
  }

  static constexpr KernelSpec complete(const KernelSpec& spec) { return spec; }
};

// Such a row of the catalogue takes a B that lies along K, and runs the same kernel on a copy that lies along N.
constexpr bool copies_b(const KernelSpec& spec) { return !spec.b_along_k; }

inline constexpr int rows_blocks = 4;      // on a compute unit
inline constexpr int longest_uncut = 512;  // a longer row may be cut among helpers
inline constexpr int row_weight = 2;       // storing a row of D counts as so many entries

// The columns of B that one lane takes, as far as there are registers for their sums.
constexpr int lane_columns(Operands operands) {
  if (operands == Operands::widened) return 4;
  return b_bytes(operands) <= 4 ? 8 : 16 / b_bytes(operands);
}

// Their sums as a lane keeps them, in whole chunks. Integer sums have a count of bad indices beside them.
constexpr int lane_accumulator_bytes(Operands operands) {
  return lane_columns(operands) * accumulator_bytes(operands) + (operands == Operands::i8 ? 16 : 0);
}

// That one load takes. The two pieces of f32 lie apart, so that each load of a wave is contiguous.
constexpr int piece_columns(Operands operands) { return std::min(lane_columns(operands), 16 / b_bytes(operands)); }

// The entries whose rows of B a lane has in flight.
constexpr int run_entries(Operands operands) { return b_bytes(operands) == 2 ? 4 : 2; }

struct RowShares {
  int lanes = 1;      // that work on one entry together: a power of two
  int band_rows = 1;  // likewise
  int64_t tiles = 1;  // across N
  int64_t bands = 1;
  int helpers = 0;  // of each tile
};

RowShares row_shares(const Candidate& candidate);

// The copy takes so many columns in each pass. It lies in the workspace, behind the part that the helpers may use.
struct BCopy {
  int64_t offset;
  int64_t cols;

  // What the kernel sees of a pass with so many columns.
  [[nodiscard]] Shape shape_of_pass(Shape shape, int64_t n) const {
    shape.n = n;
    shape.b_along_k = false;
    shape.workspace_bytes = offset;
    return shape;
  }
};

// It has no columns if the workspace is too small.
BCopy b_copy(const Shape& shape);

// Of an item with at most so many entries.
struct HelperShares {
  int64_t length;  // in entries and weighted rows
  int64_t heavy;   // a band with more entries is theirs
};

HelperShares helper_shares(const RowShares& plan, Operands operands, int64_t m, int64_t entries);

}  // namespace lacuna::rows
