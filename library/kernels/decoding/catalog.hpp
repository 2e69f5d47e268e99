// The instances of the kernel that multiplies compact weights by few columns, and decodes them in registers.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::decoding {

using namespace catalog_rows;

inline constexpr int whole_k = 64;       // K must be a multiple of this
inline constexpr int bitmap_chunks = 5;  // that a span's 64 bytes of values can touch

constexpr bool is_bitmap(const KernelSpec& spec) { return spec.route == LACUNA_ROUTE_BITMAP; }
constexpr bool is_nvidia(const KernelSpec& spec) { return facts_of(spec.chip).vendor == Vendor::nvidia; }

// The terms of arch/spans.hpp.
constexpr int span(const KernelSpec& spec) { return is_bitmap(spec) && a_bits(spec.operands) == 16 ? 32 : 64; }
constexpr int parts(const KernelSpec& spec) { return is_nvidia(spec) ? 4 : facts_of(spec.chip).lanes / 16; }
constexpr int slice_k(const KernelSpec& spec) { return parts(spec) * span(spec); }
constexpr int b_line_bytes(const KernelSpec& spec) { return 2 * slice_k(spec) + (is_nvidia(spec) ? 64 : 16); }

// Shared memory holds two slices of B for each range of K. A bitmap adds the values of each span, and a table.
constexpr int b_bytes_in_shared(const KernelSpec& spec) {
  return 2 * spec.tiling.waves.k * spec.tiling.tile.n * b_line_bytes(spec);
}
constexpr int span_bytes_in_shared(const KernelSpec& spec) { return 16 * bitmap_chunks + a_bits(spec.operands) / 2; }
// On NVIDIA's chips each row has a ring of values instead, and the masks of a few slices.
inline constexpr int ring_bytes = 512;
inline constexpr int ring_pitch = ring_bytes + 16;
inline constexpr int mask_slots = 3;
constexpr int wave_ring_bytes(const KernelSpec& spec) { return 16 * (ring_pitch + mask_slots * slice_k(spec) / 8); }
constexpr int values_bytes_in_shared(const KernelSpec& spec) {
  if (is_nvidia(spec)) return spec.tiling.waves.m * spec.tiling.waves.k * wave_ring_bytes(spec);
  return spec.tiling.tile.m * spec.tiling.waves.k * parts(spec) * span_bytes_in_shared(spec);
}

inline constexpr Set<Chip> cdna{gfx90a, gfx942, gfx950};
inline constexpr Set<Chip> rdna{gfx1100, gfx12};
inline constexpr Set<Operands> nibbles{i4_f16, i4_bf16};
inline constexpr Set<Operands> bytes{i8_f16, i8_bf16, e4m3_f16, e4m3_bf16};
inline constexpr Set<Operands> plain{f16, bf16};
inline constexpr Set<Operands> unpruned{f16, bf16, i8_f16, i8_bf16, e4m3_f16, e4m3_bf16};

// The stages are slices in registers. A tile's K is a segment for each range of K, into which the waves divide a
// block's. Plain 2:4 serves grouped products alone.
// clang-format off
inline constexpr Row structured_rows[] = {
    //                  tile M, N, K    waves M, N, K  stages, blocks
    {cdna,    coded,   {{ 64, 16, 512}, {4, 1, 2}, 4, 1}},
    {cdna,    plain,   {{ 64, 16, 512}, {4, 1, 2}, 2, 1}},
    {rdna,    nibbles, {{ 64, 16, 512}, {4, 1, 2}, 3, 3}},
    {rdna,    bytes,   {{ 64, 16, 512}, {4, 1, 2}, 3, 2}},
    {rdna,    plain,   {{ 64, 16, 512}, {4, 1, 2}, 2, 2}},
    {{sm80},  coded,   {{128,  8, 512}, {8, 1, 2}, 2, 1}},
    {{sm80},  coded,   {{ 64,  8, 1024}, {4, 1, 4}, 2, 1}},
    {{sm80},  coded,   {{128, 16, 512}, {8, 1, 2}, 2, 1}},
    {{sm80},  coded,   {{128, 32, 256}, {8, 1, 1}, 1, 2}},
    {{sm80},  coded,   {{256, 64, 256}, {8, 1, 1}, 1, 1}},
    {{sm80},  plain,   {{ 64, 16, 256}, {4, 1, 1}, 2, 3}},
    {{sm80},  plain,   {{128, 64, 256}, {8, 1, 1}, 2, 1}},
};

inline constexpr Row bitmap_rows[] = {
    {cdna,    unpruned, {{128, 16, 256}, {8, 1, 1}, 3, 1}},
    {rdna,    unpruned, {{128, 16, 256}, {8, 1, 1}, 3, 2}},
    {{sm80},  unpruned, {{128,  8,  512}, {8, 1, 2}, 2, 1}},
    {{sm80},  unpruned, {{ 64,  8, 1024}, {4, 1, 4}, 2, 1}},
    {{sm80},  unpruned, {{128, 16,  512}, {8, 1, 2}, 2, 1}},
    {{sm80},  unpruned, {{ 48, 16, 1024}, {3, 1, 4}, 2, 1}},
    {{sm80},  unpruned, {{ 64, 16,  256}, {4, 1, 1}, 2, 3}},
    {{sm80},  unpruned, {{128, 64,  256}, {8, 1, 1}, 1, 1}},
};
// clang-format on

struct Loop {
  static constexpr int shards = decoding::shards;

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    const auto along_k = [&](const KernelSpec& spec) {
      if (spec.b_along_k) add(spec);
    };
    add_rows(structured_rows, LACUNA_ROUTE_2_4, false, along_k);
    add_rows(bitmap_rows, LACUNA_ROUTE_BITMAP, false, along_k);
  }

  static constexpr KernelSpec complete(KernelSpec spec) {
    const auto& [tile, waves, stages, blocks, teams] = spec.tiling;
    spec.threads = waves.m * waves.k * facts_of(spec.chip).lanes;
    spec.stage_bytes = b_bytes_in_shared(spec) + (is_bitmap(spec) ? values_bytes_in_shared(spec) + 64 : 0);
    spec.shared_bytes = std::max(spec.stage_bytes, slab_bytes(spec, tile.m));
    spec.split_unit = tile.k;
    return spec;
  }
};

// How a product is divided, and what it needs of the workspace.
struct Plan {
  int tile_m;  // a tile leaves some of its waves idle if that gives more compute units a block
  int64_t tile_rows;
  int64_t tile_cols;  // in a grouped product, the slots of kernels/shared/column_tiles.hpp
  int64_t tiles;
  int64_t split_k;  // the last split may take less
  int64_t b_offset;
  int64_t b_bytes;  // of a copy along K; 0 if B is read where it is

  explicit Plan(const Candidate& candidate);
};

}  // namespace lacuna::decoding
