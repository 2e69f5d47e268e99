// The instances of SDDMM. One kind goes entry by entry and takes any pattern. The other multiplies dense tiles, and
// keeps the places that a 2:4 or blocked-ELL pattern stores.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::sample {

inline constexpr int tile_rows = 64;
inline constexpr int tile_cols = 128;
inline constexpr int stage_line_bytes = 128;

struct Loop {
  using enum Operands;
  static constexpr int shards = 1;
  static constexpr Operands kinds[] = {f16, bf16, f32, f64, c32, c64};
  static constexpr Operands tiled_kinds[] = {f16, bf16, f32};

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    catalog_rows::add_for_every_chip(kinds, LACUNA_ROUTE_CSR, add);
    catalog_rows::add_for_every_chip(tiled_kinds, LACUNA_ROUTE_DENSE, [&](KernelSpec spec) {
      spec.tiling = {.tile = {tile_rows, tile_cols, stage_line_bytes / b_bytes(spec.operands)},
                     .waves = {2, team_threads / facts_of(spec.chip).lanes / 2, 1},
                     .blocks = 2};
      add(spec);
    });
  }

  static constexpr KernelSpec complete(KernelSpec spec) {
    spec.threads = team_threads;
    return spec;
  }
};

constexpr bool has_tiles(const KernelSpec& spec) { return spec.route == LACUNA_ROUTE_DENSE; }

inline constexpr int entry_blocks = 4;   // on a compute unit
inline constexpr int run_entries = 4;    // whose columns of B a lane has in flight
inline constexpr int group_entries = 8;  // that a group of lanes takes in a turn, at most
inline constexpr int most_lanes = 32;

// A block takes some turns, each with the next share of the entries.
struct EntryShares {
  int lanes = 4;  // that share an entry's K: a power of two
  int share = team_threads;
  int turns = 1;
  int64_t blocks = 1;  // of each batch item
};

EntryShares entry_shares(const Shape& shape, Operands operands, const DeviceTraits& device);

// The rows of a band have the same columns of B. No tile spans two bands.
struct TileGrid {
  int64_t band_rows;
  int64_t band_tiles;  // down one band
  int64_t down;
  int64_t across;
};

TileGrid tile_grid(const Shape& shape);

}  // namespace lacuna::sample
