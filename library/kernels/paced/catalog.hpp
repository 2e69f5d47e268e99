// The instances of AMD's main loop for large tiles. Few of its waves fit a SIMD, so each hides its own latencies: every
// access has its place between two matrix instructions.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::paced {

using namespace catalog_rows;

inline constexpr Set<Operands> halves{f16, bf16};

// Types of 8 bits run along K alone. A wave's tile is 64 or 128 wide, so that a lane holds 4 or 8 columns.
// clang-format off
inline constexpr Row two_four_rows[] = {
    //                      tile M, N, K    waves M, N, K  stages, blocks
    {{gfx90a},  usual,    {{256, 128,  64}, {4, 1, 1}, 1, 1}},
    // Only waves of 128 x 128 read little enough of MI300's LDS to keep the sparse instruction fed.
    {{gfx942},  and_e4m3, {{256, 256,  64}, {2, 2, 1}, 1, 1}},
    {{gfx942},  halves,   {{192, 256,  64}, {2, 2, 1}, 1, 1}},
    {{gfx942},  halves,   {{256, 128,  64}, {2, 2, 1}, 1, 1}},
    {{gfx942},  halves,   {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {{gfx950},  and_e4m3, {{256, 256,  64}, {2, 2, 1}, 3, 1}},
    {{gfx950},  halves,   {{256, 128,  64}, {2, 2, 1}, 3, 1}},
    // Both halves of an RDNA 3 wave hold the whole of A and B, which leaves registers for small wave tiles only.
    {{gfx1100}, usual,    {{128, 128,  64}, {4, 2, 1}, 2, 2}},
    // Two stages of the larger tile do not fit a block's LDS, so two blocks take turns instead.
    {{gfx12},   and_e4m3, {{256, 128,  64}, {4, 2, 1}, 1, 2}},
    {{gfx12},   halves,   {{128, 128,  64}, {4, 2, 1}, 2, 2}},
};

inline constexpr Row dense_rows[] = {
    {{gfx942},         and_e4m3, {{256, 256,  64}, {2, 2, 1}, 1, 1}},
    {{gfx950},         and_e4m3, {{256, 256,  64}, {2, 2, 1}, 2, 1}},
    {{gfx1100, gfx12}, halves,   {{128, 128,  64}, {4, 2, 1}, 2, 2}},
};
// clang-format on

// No line is read in part: K is a multiple of this, and a line across K a multiple of a chunk.
inline constexpr int k_multiple = 32;

// LDS holds A as the matrix instruction takes it, so where there is no sparse one, it holds a dense A.
constexpr int a_stage_bytes(const KernelSpec& spec) { return spec.a_tile_bytes() * (spec.expands_2_4() ? 2 : 1); }

struct Loop {
  static constexpr int shards = paced::shards;

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    const auto if_it_exists = [&](KernelSpec spec) {
      const bool is_half = multiplied_bytes(spec.operands) == 2;
      if (!is_half && !(spec.a_along_k && spec.b_along_k)) return;
      add(spec);
      // One compiled kernel serves both. Only the chips with many channels of memory have this choice.
      spec.staggered = true;
      if (is_half && spec.route == LACUNA_ROUTE_2_4 && spec.tiling.tile.m + spec.tiling.tile.n == 512) add(spec);
    };
    add_rows(two_four_rows, LACUNA_ROUTE_2_4, false, if_it_exists);
    add_rows(dense_rows, LACUNA_ROUTE_DENSE, false, if_it_exists);
  }

  static constexpr KernelSpec complete(KernelSpec spec) {
    const auto& [tile, waves, stages, blocks, teams] = spec.tiling;
    spec.threads = waves.m * waves.n * facts_of(spec.chip).lanes;
    // Each thread brings as many words of positions.
    const int positions = spec.expands_2_4() ? 0 : tile.m * static_cast<int>(spec.row().position_bytes(tile.k));
    spec.stage_bytes = a_stage_bytes(spec) + spec.b_tile_bytes() + round_up(positions, 4 * spec.threads);
    spec.shared_bytes = stages * spec.stage_bytes;
    spec.split_unit = tile.k;
    return spec;
  }
};

}  // namespace lacuna::paced
