// The instances of the kernel for thin and small 2:4 products, whose lanes load straight into registers.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::stream {

using namespace catalog_rows;

// Waves that only share K need nothing of each other's. Any others pool their loads in shared memory.
constexpr bool pools_loads(const KernelSpec& spec) { return spec.tiling.waves.m * spec.tiling.waves.n > 1; }

// The terms of arch/slices.hpp. A wave takes a slice of K at a time.
constexpr int run_k(Operands operands) { return 32 / multiplied_bytes(operands); }
constexpr int slice_k(const KernelSpec& spec) {
  return pools_loads(spec) ? 4 * run_k(spec.operands) : spec.tiling.tile.k / spec.tiling.waves.k;
}
// No piece is cut if K is a multiple of this.
constexpr int whole_k(const KernelSpec& spec) {
  return slice_k(spec) == 4 * run_k(spec.operands) ? run_k(spec.operands) : slice_k(spec) / 2;
}

// What a lane loads at once of a row of B, if that runs along N.
constexpr int piece_cols(const KernelSpec& spec) {
  return pools_loads(spec) ? 8 : spec.tiling.tile.n / (facts_of(spec.chip).vendor == Vendor::amd ? 16 : 8);
}

inline constexpr Set<Chip> cdna{gfx90a, gfx942, gfx950};
inline constexpr Set<Chip> amd{gfx90a, gfx942, gfx950, gfx1100, gfx12};
inline constexpr Set<Operands> halves{f16, bf16};

// The stages are slices in registers. Where waves do not pool their loads, a tile's K is one slice for each wave.
// clang-format off
inline constexpr Row along_k_rows[] = {
    //                      tile M, N, K     waves M, N, K  stages, blocks
    {cdna,      and_e4m3, {{ 64,  16,  512}, {1, 1, 8}, 3, 1}},
    {cdna,      and_e4m3, {{ 16,  16,  512}, {1, 1, 8}, 3, 2}},
    {{gfx1100}, halves,   {{ 32,  16,  512}, {1, 1, 8}, 2, 2}},
    {{gfx12},   halves,   {{ 64,  16,  512}, {1, 1, 8}, 2, 2}},
    {{gfx12},   and_e4m3, {{ 32,  16,  512}, {1, 1, 8}, 3, 2}},
    {amd,       halves,   {{ 64,  64,  128}, {2, 2, 1}, 1, 2}},
    {{sm80},    usual,    {{ 16,   8,  512}, {1, 1, 8}, 4, 2}},
    {{sm80},    halves,   {{ 16,   8, 1024}, {1, 1, 8}, 2, 2}},
    {{sm80},    halves,   {{ 16,  16,  256}, {1, 1, 4}, 2, 4}},
    {{sm80},    usual,    {{ 32,  16,  256}, {1, 1, 4}, 2, 4}},
    {{sm80},    halves,   {{ 32,  16,  512}, {1, 1, 4}, 1, 4}},
    {{sm80},    halves,   {{ 64,  32,  512}, {2, 1, 4}, 1, 1}},
    {{sm80},    halves,   {{ 64,  64,   64}, {2, 2, 1}, 1, 4}},
    {{sm80},    halves,   {{ 64,  64,  128}, {2, 2, 1}, 1, 3}},
    {{sm80},    halves,   {{ 64,  64,  512}, {2, 2, 2}, 1, 1}},
    {{sm80},    halves,   {{128,  64,  256}, {2, 2, 2}, 1, 1}},
    {{sm80},    halves,   {{128, 128,  128}, {2, 4, 1}, 1, 1}},
};

// A lane of RDNA 3 has no registers for the 64 loads that a slice of B would take.
inline constexpr Row along_n_rows[] = {
    {cdna,      halves,   {{ 16,  32,  512}, {1, 1, 8}, 2, 2}},
    {{gfx12},   halves,   {{ 16,  32,  512}, {1, 1, 8}, 2, 2}},
    {amd,       halves,   {{ 64,  64,  128}, {2, 2, 1}, 1, 2}},
    {{sm80},    halves,   {{ 16,  16,  256}, {1, 1, 4}, 1, 4}},
    {{sm80},    halves,   {{ 16,  16,  512}, {1, 1, 8}, 2, 2}},
    {{sm80},    halves,   {{ 16,  32,  512}, {1, 1, 8}, 2, 1}},
    {{sm80},    halves,   {{ 32,  32,  512}, {1, 1, 8}, 1, 2}},
    {{sm80},    halves,   {{ 64,  32, 1024}, {1, 1, 8}, 1, 1}},
    {{sm80},    halves,   {{ 64,  64,   64}, {2, 2, 1}, 1, 4}},
    {{sm80},    halves,   {{128,  64,  256}, {2, 2, 2}, 1, 1}},
};
// clang-format on

struct Loop {
  static constexpr int shards = stream::shards;

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    for (const bool along_k : {true, false}) {
      const std::span<const Row> rows = along_k ? std::span<const Row>(along_k_rows) : along_n_rows;
      add_rows(rows, LACUNA_ROUTE_2_4, false, [&](const KernelSpec& spec) {
        const bool exists = !is_native_fp8(spec.operands) || facts_of(spec.chip).fp8 != Fp8::none;
        if (exists && spec.b_along_k == along_k) add(spec);
      });
    }
  }

  // Shared memory also serves to add up the waves that share K, and for the flag of a split's last block.
  static constexpr KernelSpec complete(KernelSpec spec) {
    const auto& [tile, waves, stages, blocks, teams] = spec.tiling;
    spec.threads = waves.m * waves.n * waves.k * facts_of(spec.chip).lanes;
    if (pools_loads(spec)) spec.stage_bytes = spec.a_tile_bytes() + spec.b_tile_bytes() + tile.m * tile.k / 8;
    const int sums_bytes = waves.k == 1 ? 16 : waves.k * tile.m * tile.n * accumulator_bytes(spec.operands);
    spec.shared_bytes = std::max(spec.stage_bytes, sums_bytes);
    spec.split_unit = slice_k(spec);
    return spec;
  }
};

inline bool has_common_epilogue(const Shape& shape) { return shape.register_epilogue && size_of(shape.b_type) == 2; }

// What each split takes of K; the last may take less.
inline int64_t split_k(const Candidate& candidate) {
  return round_up<int64_t>(ceil_div<int64_t>(candidate.shape.k, candidate.splits), candidate.spec.split_unit);
}

}  // namespace lacuna::stream
