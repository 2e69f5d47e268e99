// The instances of the main loop that stages its tiles through registers. It takes any strides, on any chip.
// AMD's largest tiles are `paced`'s.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::tiled {

using namespace catalog_rows;

inline constexpr Set<Chip> cdna{gfx90a, gfx942, gfx950};
inline constexpr Set<Chip> w32{gfx1100, gfx12, sm80};  // with waves of 32 lanes
inline constexpr Set<Chip> vector_only{gfx908, gfx1030, gfx1250};
inline constexpr Set<Operands> narrow{f16, bf16, i8, widened};

// clang-format off
inline constexpr Row two_four_rows[] = {
    //                      tile M, N, K    waves M, N, K  stages, blocks
    // MI200. A is expanded in registers, so a wave's tile is wide: each expansion serves many columns.
    {{gfx90a},  usual,    {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {{gfx90a},  and_fp8,  {{ 64,  64,  64}, {4, 1, 1}, 1, 2}},
    {{gfx90a},  and_fp8,  {{ 64,  16, 128}, {4, 1, 1}, 1, 2}},
    {{gfx90a},  usual,    {{ 16,  64, 128}, {1, 2, 2}, 1, 3}},
    {{gfx90a},  usual,    {{ 16,  16, 256}, {1, 1, 4}, 1, 4}},
    // MI300.
    {{gfx942},  and_fp8,  {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {{gfx942},  usual,    {{ 64,  64, 128}, {2, 1, 2}, 1, 2}},
    {{gfx942},  and_fp8,  {{ 64,  16, 256}, {2, 1, 2}, 1, 2}},
    {{gfx942},  usual,    {{ 16,  64, 128}, {1, 2, 2}, 1, 3}},
    {{gfx942},  and_e4m3, {{ 16,  16, 256}, {1, 1, 4}, 1, 4}},
    // MI350. Its larger LDS lets the thin tiles go deeper, and keep more loads in flight.
    {{gfx950},  and_fp8,  {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {{gfx950},  usual,    {{ 64,  64, 128}, {2, 1, 2}, 1, 3}},
    {{gfx950},  and_fp8,  {{ 64,  16, 256}, {2, 1, 2}, 1, 3}},
    {{gfx950},  usual,    {{ 16,  64, 256}, {1, 1, 4}, 1, 3}},
    {{gfx950},  and_e4m3, {{ 16,  16, 512}, {1, 1, 4}, 1, 4}},
    // RDNA 3. Both halves of a wave hold the whole of A and B, which leaves registers for small wave tiles only.
    {{gfx1100}, usual,    {{128, 128,  64}, {4, 2, 1}, 1, 1}},
    {{gfx1100}, and_fp8,  {{ 64,  64,  64}, {2, 2, 1}, 1, 2}},
    {{gfx1100}, and_fp8,  {{ 64,  16, 128}, {4, 1, 2}, 1, 2}},
    {{gfx1100}, usual,    {{ 16,  64, 128}, {1, 1, 4}, 1, 3}},
    {{gfx1100}, usual,    {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
    // RDNA 4.
    {{gfx12},   and_fp8,  {{128,  64,  64}, {2, 2, 1}, 1, 2}},
    {{gfx12},   usual,    {{ 32,  32, 128}, {1, 1, 4}, 1, 4}},
    {{gfx12},   and_fp8,  {{ 64,  16, 128}, {2, 1, 2}, 1, 4}},
    {{gfx12},   usual,    {{ 16,  64, 128}, {1, 1, 4}, 1, 3}},
    {{gfx12},   and_e4m3, {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
    // Every NVIDIA GPU.
    {{sm80},    usual,    {{256, 128,  64}, {4, 2, 1}, 1, 1}},
    {{sm80},    and_fp8,  {{128,  64,  64}, {2, 2, 1}, 1, 3}},
    {{sm80},    usual,    {{ 64,  32, 128}, {2, 1, 4}, 1, 2}},
    {{sm80},    and_fp8,  {{ 64,  16, 256}, {2, 1, 4}, 1, 2}},
    {{sm80},    usual,    {{ 16,  64, 128}, {1, 2, 4}, 1, 2}},
    {{sm80},    and_fp8,  {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
    // In full precision A is expanded in registers. A row of the tile must have a whole word of positions.
    {cdna, {f32},                {{ 64,  64,  32}, {4, 1, 1}, 1, 2}},
    {cdna, {f64, c32},           {{ 64,  32,  32}, {4, 1, 1}, 1, 2}},
    {cdna, {c64},                {{ 64,  32,  32}, {4, 1, 1}, 1, 1}},
    {w32,  {f32},                {{ 64,  64,  32}, {4, 2, 1}, 1, 2}},
    {w32,  {f64, c32},           {{ 32,  32,  32}, {4, 1, 2}, 1, 2}},
    {w32,  {c64},                {{ 32,   8,  32}, {4, 1, 2}, 1, 2}},
    // A chip without matrix cores gets few tilings, which suit waves of either size.
    {vector_only, narrow,        {{ 64,  32,  32}, {4, 1, 1}, 1, 2}},
    {vector_only, {f32},         {{ 64,  32,  32}, {4, 1, 1}, 1, 2}},
    {vector_only, {f64, c32},    {{ 32,  16,  32}, {4, 1, 1}, 1, 2}},
    {vector_only, {c64},         {{ 32,   8,  32}, {4, 1, 1}, 1, 2}},
};

inline constexpr Row dense_rows[] = {
    {cdna, {f16, bf16, i8},      {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {cdna, {e4m3},               {{128, 128,  64}, {2, 2, 1}, 1, 2}, Multicast::none, true},
    {cdna, {f16, bf16, widened}, {{ 64,  64,  64}, {2, 2, 1}, 1, 3}},
    {cdna, {f16, bf16, i8},      {{ 64,  16, 128}, {2, 1, 2}, 1, 3}},
    {cdna, {e4m3, widened},      {{ 64,  16, 128}, {2, 1, 2}, 1, 3}, Multicast::none, true},
    {cdna, {f32},                {{128, 128,  16}, {2, 2, 1}, 1, 2}},
    {cdna, {f32},                {{ 64,  64,  32}, {2, 2, 1}, 1, 3}},
    {cdna, {f32},                {{ 64,  16,  64}, {4, 1, 1}, 1, 3}},
    {cdna, {f64, c32},           {{ 64,  64,  16}, {2, 2, 1}, 1, 2}},
    {cdna, {f64, c32},           {{ 64,  16,  32}, {4, 1, 1}, 1, 2}},
    {cdna, {c64},                {{ 64,  32,   8}, {2, 2, 1}, 1, 2}},
    {cdna, {c64},                {{ 64,  16,  16}, {4, 1, 1}, 1, 2}},
    {w32,  {f16, bf16, i8},      {{128, 128,  64}, {4, 2, 1}, 1, 1}},
    {w32,  {e4m3},               {{128, 128,  64}, {4, 2, 1}, 1, 1}, Multicast::none, true},
    {w32,  {f16, bf16, widened}, {{ 64,  64,  64}, {2, 2, 1}, 1, 2}},
    {w32,  {f16, bf16, i8},      {{ 64,  16, 128}, {4, 1, 2}, 1, 2}},
    {w32,  {e4m3, widened},      {{ 64,  16, 128}, {4, 1, 2}, 1, 2}, Multicast::none, true},
    // These run on the vector units.
    {w32,  {f32},                {{128, 128,   8}, {2, 4, 1}, 1, 2}},
    {w32,  {f32},                {{ 64,  64,  16}, {2, 2, 1}, 1, 3}},
    {w32,  {f32},                {{ 64,   8,  64}, {2, 1, 4}, 1, 3}},
    {w32,  {f64, c32},           {{ 64,  64,   8}, {2, 4, 1}, 1, 2}},
    {w32,  {f64, c32},           {{ 64,   8,  32}, {4, 1, 2}, 1, 2}},
    {w32,  {c64},                {{ 64,  32,   8}, {2, 4, 1}, 1, 2}},
    {w32,  {c64},                {{ 32,   8,  32}, {2, 1, 4}, 1, 2}},
    {vector_only, narrow,        {{ 64,  32,  32}, {4, 1, 1}, 1, 2}},
    {vector_only, {f32},         {{ 64,  64,  16}, {2, 2, 1}, 1, 2}},
    {vector_only, {f64, c32},    {{ 64,  32,   8}, {4, 1, 1}, 1, 2}},
    {vector_only, {c64},         {{ 32,  32,   8}, {4, 1, 1}, 1, 2}},
    // On the matrix cores for f64.
    {{sm90}, {f32},              {{128,  64,  16}, {2, 2, 1}, 1, 2}},
    {{sm90}, {f32, f64},         {{ 64,  64,  16}, {2, 2, 1}, 1, 3}},
    {{sm90}, {f32},              {{ 64,  64,  32}, {2, 2, 1}, 1, 3}},
    {{sm90}, {f32},              {{ 32,  32,  64}, {1, 2, 4}, 1, 2}},
    {{sm90}, {f32},              {{ 16,  16, 128}, {1, 1, 8}, 1, 2}},
    {{sm90}, {f32},              {{ 64,   8,  64}, {4, 1, 2}, 1, 3}},
    {{sm90}, {f32},              {{ 16,   8, 256}, {1, 1, 8}, 1, 3}},
};

inline constexpr Row blocked_ell_rows[] = {
    {cdna, {f16, bf16, i8},      {{ 64, 128,  64}, {2, 2, 1}, 1, 2}},
    {cdna, {f16, bf16},          {{ 32, 128,  64}, {1, 4, 1}, 1, 3}},
    {cdna, {f16, bf16, i8},      {{ 16, 128,  64}, {1, 4, 1}, 1, 3}},
    {w32,  {f16, bf16, i8},      {{ 64, 128,  64}, {2, 4, 1}, 1, 2}},
    {w32,  {f16, bf16},          {{ 32, 128,  64}, {1, 8, 1}, 1, 2}},
    {w32,  {f16, bf16, i8},      {{ 16, 128,  64}, {1, 8, 1}, 1, 2}},
};
// clang-format on

struct Loop {
  static constexpr int shards = tiled::shards;
  static constexpr bool stages_through_registers = true;

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    const auto if_it_exists = [&](const KernelSpec& spec) {
      if (!is_native_fp8(spec.operands) || facts_of(spec.chip).fp8 != Fp8::none) add(spec);
    };
    add_rows(two_four_rows, LACUNA_ROUTE_2_4, false, if_it_exists);
    add_rows(dense_rows, LACUNA_ROUTE_DENSE, false, if_it_exists);
    add_rows(blocked_ell_rows, LACUNA_ROUTE_BLOCKED_ELL, false, if_it_exists);
  }

  static constexpr KernelSpec complete(const KernelSpec& spec) { return with_stages(spec); }
};

}  // namespace lacuna::tiled
