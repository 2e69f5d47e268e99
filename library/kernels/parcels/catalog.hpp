// The instances of the CSR product that follows the parcels of formats/parcels.hpp. A block takes a bundle of them, or
// some columns of a long row.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::parcels {

inline constexpr int parcel_lanes = team_threads / bundle_parcels;
inline constexpr int piece_bytes = 16;    // of a row of B, that a lane loads at once
inline constexpr int long_row_loads = 6;  // that a lane has in flight

constexpr int piece_cols(Operands operands) { return piece_bytes / b_bytes(operands); }
// Of each lane. Wider tiles spread the work on an entry over more columns.
constexpr int pieces(const KernelSpec& spec) { return spec.tiling.tile.n / parcel_lanes / piece_cols(spec.operands); }

// That a compute unit has registers for.
constexpr int unit_blocks(Operands operands) { return b_bytes(operands) == 4 ? 4 : 3; }

struct Loop {
  using enum Operands;
  static constexpr Operands kinds[] = {f16, bf16, f32, f32_f16, f32_bf16};
  static constexpr int most_sums = 8;  // of a lane

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    catalog_rows::add_for_every_chip(kinds, LACUNA_ROUTE_CSR, [&](KernelSpec spec) {
      for (int sums = piece_cols(spec.operands); sums <= most_sums; sums *= 2) {
        spec.tiling.tile.n = parcel_lanes * sums;
        add(spec);
      }
    });
  }

  static constexpr KernelSpec complete(const KernelSpec& spec) { return spec; }
};

// The blocks of long rows come first, since they take longest.
struct Grid {
  int64_t bundles;
  int64_t tiles;   // across N
  int long_lanes;  // that work on one entry of a long row
  int64_t long_tiles;
  int64_t long_blocks;
  // All bundles take one tile before any takes the next, so that the cache holds what they share of B.
  bool goes_tile_by_tile;
  int64_t resident;  // blocks

  explicit Grid(const Candidate& candidate);
  [[nodiscard]] int64_t blocks() const { return long_blocks + bundles * tiles; }
};

}  // namespace lacuna::parcels
