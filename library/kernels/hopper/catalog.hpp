// The instances of Hopper's main loop, which is wgmma fed by TMA, and their shared memory. It needs aligned rows.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::hopper {

using namespace catalog_rows;

// clang-format off
// Products that are one round of smaller tiles go to the family burst, but for the rarer types of FP8.
inline constexpr Set<Operands> halves{f16, bf16};
inline constexpr Set<Operands> fp8{e4m3, e5m2, e4m3_e5m2, e5m2_e4m3};
inline constexpr Set<Operands> rare_fp8{e5m2, e4m3_e5m2, e5m2_e4m3};
inline constexpr Row two_four_rows[] = {
    //                      tile M, N, K    warpgroups stages, blocks, teams
    {{sm90},    usual,    {{256, 192,  64}, {2, 1, 1}, 4, 1}},
    {{sm90},    usual,    {{256, 192,  64}, {2, 1, 1}, 4, 1}, Multicast::b},
    {{sm90},    {e4m3},   {{256, 128,  64}, {2, 1, 1}, 5, 1}},
    {{sm90},    {e4m3},   {{256, 128,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {{sm90},    {e4m3},   {{128, 208,  64}, {2, 1, 1}, 5, 1}},
    {{sm90},    {e4m3},   {{128, 208,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {{sm90},    halves,   {{192, 192,  64}, {3, 1, 1}, 5, 1}},
    {{sm90},    halves,   {{192, 192,  64}, {3, 1, 1}, 5, 1}, Multicast::b},
    {{sm90},    usual,    {{128, 256,  64}, {2, 1, 1}, 5, 1}},
    {{sm90},    usual,    {{128, 256,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {{sm90},    halves,   {{128, 208,  64}, {2, 1, 1}, 5, 1}},
    {{sm90},    halves,   {{128, 208,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {{sm90},    {e4m3},   {{128, 192,  64}, {2, 1, 1}, 5, 1}},
    {{sm90},    {e4m3},   {{128, 192,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {{sm90},    usual,    {{128, 192,  64}, {1, 1, 1}, 5, 1, 2}},
    {{sm90},    usual,    {{128, 192,  64}, {1, 1, 1}, 5, 1, 2}, Multicast::b},
    {{sm90},    usual,    {{128, 128,  64}, {1, 1, 1}, 7, 1, 2}},
    {{sm90},    usual,    {{128, 128,  64}, {1, 1, 1}, 7, 1, 2}, Multicast::b},
    {{sm90},    fp8,      {{128, 128,  64}, {2, 1, 1}, 7, 1}},
    {{sm90},    rare_fp8, {{ 64,  64,  64}, {1, 1, 1}, 7, 2}},
};

inline constexpr Row dense_rows[] = {
    {{sm90}, {f16, bf16, i8},       {{128, 256,  64}, {2, 1, 1}, 4, 1}},
    {{sm90}, {f16, bf16, i8},       {{128, 256,  64}, {2, 1, 1}, 4, 1}, Multicast::b},
    {{sm90}, {f16, bf16},           {{128, 192,  64}, {1, 1, 1}, 4, 1, 2}},
    {{sm90}, {f16, bf16},           {{128, 192,  64}, {1, 1, 1}, 4, 1, 2}, Multicast::b},
    {{sm90}, {f16, bf16},           {{128, 128,  64}, {1, 1, 1}, 6, 1, 2}},
    {{sm90}, {f16, bf16},           {{128, 128,  64}, {1, 1, 1}, 6, 1, 2}, Multicast::b},
    {{sm90}, {i8, e4m3},            {{128, 128,  64}, {2, 1, 1}, 6, 1}},
    {{sm90}, {i8, e4m3},            {{128, 128,  64}, {2, 1, 1}, 6, 1}, Multicast::b},
};

inline constexpr Row blocked_ell_rows[] = {
    {{sm90}, {f16, bf16},        {{128, 256,  64}, {2, 1, 1}, 4, 1}},
    {{sm90}, {f16, bf16},        {{ 64, 256,  64}, {1, 1, 1}, 4, 1, 2}},
    {{sm90}, {f16, bf16},        {{ 64, 256,  64}, {1, 1, 1}, 4, 1, 2}, Multicast::a},
};

// A stage of codes is two parts for each 64 or 128 rows, and in a part a row has one scale. Decoding waits for itself
// so much that the smallest tiles give each part to a warpgroup of its own.
inline constexpr int part_k = 128;
inline constexpr Row coded_rows[] = {
    {{sm90}, coded, {{256, 128, 128}, {2, 1, 1}, 4, 1}},
    {{sm90}, coded, {{128,  64, 256}, {2, 1, 1}, 4, 1}},
    {{sm90}, coded, {{128,  32, 256}, {2, 1, 1}, 6, 1}},
    {{sm90}, coded, {{128,  16, 256}, {2, 1, 1}, 8, 1}},
    {{sm90}, coded, {{ 64,  64, 256}, {1, 1, 2}, 5, 1}},
    {{sm90}, coded, {{ 64,  16, 256}, {1, 1, 2}, 5, 2}},
};
// clang-format on

// The epilogue takes 64 rows and so many columns at a time. The widest tiles of 2:4 gain a stage by taking fewer.
constexpr int box_cols(const KernelSpec& spec) {
  const Extents& tile = spec.tiling.tile;
  const bool needs_room = spec.route == LACUNA_ROUTE_2_4 && tile.m < 256 && tile.m * tile.n >= 128 * 256;
  return std::min(tile.n, needs_room ? 32 : 64);
}

// The stages stay busy during the epilogue, so each warpgroup has a slab of its own.
constexpr int warpgroup_slab_bytes(const KernelSpec& spec) { return slab_words(64, std::max(box_cols(spec), 32)) * 4; }

inline constexpr int block_bytes = 227 << 10;
inline constexpr int barrier_bytes = 208;  // for ten stages

// Positions come apart from the stages, this many bytes of each row at a time, into two buffers. Narrower boxes would
// crowd the few lines of L2 that hold them.
constexpr int span_bytes(const KernelSpec& spec) {
  if (spec.row().position_bits == 0) return 0;
  if (spec.has_codes() && spec.tiling.tile.n <= 32) return 128;
  return spec.tiling.tile.m <= 128 && spec.tiling.tile.n < 256 ? 64 : 32;
}

// A B that runs along N comes in panels, whose lines TMA can swizzle.
constexpr int panel_line_bytes(const KernelSpec& spec) {
  return spec.b_along_k || spec.tiling.tile.n % 64 == 0 ? 128 : 64;
}

struct Loop {
  static constexpr int shards = hopper::shards;

  static constexpr Tiling compiled(Tiling tiling) {
    tiling.stages = 0;
    return tiling;
  }

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    const auto if_it_exists = [&](const KernelSpec& spec) {
      const Extents& tile = spec.tiling.tile;
      // Along N, panels of 32 columns are slow to fetch, and pay only in the smallest tiles.
      const bool has_wide_panels = spec.b_along_k || tile.n % (tile.m == 64 ? 32 : 64) == 0;
      const bool suits_8_bits = spec.a_along_k && spec.b_along_k && spec.operands != widened && tile.k == 128;
      if (b_bytes(spec.operands) == 2 ? has_wide_panels : suits_8_bits) add(spec);
    };
    add_rows(two_four_rows, LACUNA_ROUTE_2_4, true, if_it_exists);
    add_rows(dense_rows, LACUNA_ROUTE_DENSE, true, if_it_exists);
    add_rows(blocked_ell_rows, LACUNA_ROUTE_BLOCKED_ELL, true, if_it_exists);
    add_rows(coded_rows, LACUNA_ROUTE_2_4, false, [&](KernelSpec spec) {
      // Codes of 8 bits leave room for fewer stages.
      while (complete(spec).shared_bytes > block_bytes) --spec.tiling.stages;
      if (spec.b_along_k) add(spec);
    });
  }

  static constexpr KernelSpec complete(KernelSpec spec) {
    const int warpgroups = spec.tiling.waves.m * spec.tiling.waves.k * spec.tiling.teams;
    spec.threads = 128 * (warpgroups + 1);
    spec.stage_bytes = spec.a_tile_bytes() + spec.b_tile_bytes();
    spec.shared_bytes = spec.tiling.stages * spec.stage_bytes + warpgroups * warpgroup_slab_bytes(spec) +
                        2 * spec.tiling.tile.m * span_bytes(spec) + barrier_bytes;
    spec.split_unit = std::max(spec.tiling.tile.k, 128);
    spec.counters_per_tile = spec.tiling.waves.m;  // each warpgroup reduces its split K by itself
    return spec;
  }
};

}  // namespace lacuna::hopper
