// The instances of Hopper's loop for products that are about one round of tiles. A block makes one tile, and asks TMA
// for all the stages that it has room for at once. It needs aligned rows.
#pragma once

#include "kernels/hopper/catalog.hpp"

namespace lacuna::burst {

using namespace catalog_rows;

// A row names its largest tile; plan.hpp shrinks that to spread the product evenly over the device. All heights share
// a kernel.
inline constexpr int heights[] = {32, 64, 128};
inline constexpr int widths[] = {16, 32, 64, 96, 112, 128};

// Along N, a tile is whole panels of at least 32 columns. Compile time limits the widths of the 8-bit types.
constexpr bool has_width(const KernelSpec& spec, int width) {
  return width % 32 == 0 || (spec.b_along_k && (width == widths[0] || b_bytes(spec.operands) == 2));
}

// The waves that an SM must have registers for. A product that mostly writes is fastest with all its blocks resident.
// No kernel may spill: even a few words cost a small product half a microsecond.
constexpr int resident_waves(const KernelSpec& spec) {
  const int registers = spec.tiling.tile.n / 2 * (spec.operands == e4m3 ? 2 : 1);  // of the sums
  if (registers > 64) return 12;
  return registers > 56 ? 16 : 20;
}

// A stage is a line of 128 bytes for each row of A, and so four instructions.
inline constexpr int line_bytes = 128;
inline constexpr int stage_steps = 4;
inline constexpr int most_stages = 12;
inline constexpr int longest_box = 256;  // in elements of a line
inline constexpr int most_splits = 8;    // the blocks of a cluster

// The register epilogue passes so many columns at a time through a slab of each wave's own, so that no wave waits for
// another. The slabs begin in different banks.
constexpr int box_cols(int width) { return std::min(width, 64); }
inline constexpr int column_pitch = 48;
inline constexpr int slab_skew = 32;

// Shared memory begins with the barriers and those slabs. The stages follow, at a multiple of 1,024 bytes.
inline constexpr int barriers_bytes = 512;
constexpr int stages_offset(int width, int waves) { return 1024 + waves * box_cols(width) * column_pitch; }

// The shared epilogue takes all of a wave's sums at once, in the memory of the stages.
constexpr int full_slab_bytes(int width) { return 4 * slab_words(16, width); }

struct Loop {
  static constexpr int shards = burst::shards;

  static constexpr Tiling compiled(const Tiling& tiling) { return {{64, tiling.tile.n, tiling.tile.k}, {}}; }

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    const auto if_it_exists = [&](const KernelSpec& spec) {
      const bool takes_layouts = b_bytes(spec.operands) == 2 || (spec.a_along_k && spec.b_along_k);
      if (takes_layouts && has_width(spec, spec.tiling.tile.n)) add(spec);
    };
    for (const lacuna_route route : {LACUNA_ROUTE_2_4, LACUNA_ROUTE_DENSE}) {
      for (const int m : heights) {
        for (const int n : widths) {
          const Tiling tiling{{m, n, route == LACUNA_ROUTE_2_4 ? 128 : 64}, {ceil_div(m, 64), 1, 1}};
          add_rows(std::array{Row{{sm90}, and_e4m3, tiling}}, route, false, if_it_exists);
        }
      }
    }
  }

  static constexpr KernelSpec complete(KernelSpec spec) {
    spec.threads = 128 * spec.tiling.waves.m + 32;
    spec.tiling.blocks = resident_waves(spec) / (spec.threads / 32);
    spec.stage_bytes = spec.a_tile_bytes() + spec.b_tile_bytes();
    spec.shared_bytes = hopper::block_bytes;
    spec.split_unit = spec.tiling.tile.k;
    spec.counters_per_tile = 0;  // the splits meet in shared memory
    return spec;
  }
};

}  // namespace lacuna::burst
