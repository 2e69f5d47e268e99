// The rows of the catalogue for everything but 2:4 in 8 and 16 bits.
#pragma once

#include <initializer_list>

#include "select/catalog_row.hpp"

namespace lacuna::catalog_rows {

template <class Enum>
struct Set {
  uint32_t members = 0;

  constexpr Set(std::initializer_list<Enum> list) {
    for (const Enum member : list) members |= 1U << static_cast<int>(member);
  }
  [[nodiscard]] constexpr bool has(Enum member) const { return (members >> static_cast<int>(member) & 1) != 0; }
};

struct FormRow {
  Set<Chip> chips;
  Set<Operands> operands;
  Tiling tiling;  // K counts 16-bit elements, as in Row, unless the types have full precision
  bool only_along_k = false;
};

using enum Operands;

inline constexpr Set<Chip> cdna{gfx90a, gfx942, gfx950};
inline constexpr Set<Chip> rdna{gfx1100, gfx12};

// clang-format off
inline constexpr FormRow dense_rows[] = {
    //                            tile M, N, K    waves M, N, K  stages, blocks
    {cdna, {f16, bf16, i8},      {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {cdna, {e4m3},               {{128, 128,  64}, {2, 2, 1}, 1, 2}, true},
    {cdna, {f16, bf16, widened}, {{ 64,  64,  64}, {2, 2, 1}, 1, 3}},
    {cdna, {f16, bf16, i8},      {{ 64,  16, 128}, {2, 1, 2}, 1, 3}},
    {cdna, {e4m3, widened},      {{ 64,  16, 128}, {2, 1, 2}, 1, 3}, true},
    {cdna, {f32},                {{128, 128,  16}, {2, 2, 1}, 1, 2}},
    {cdna, {f32},                {{ 64,  64,  32}, {2, 2, 1}, 1, 3}},
    {cdna, {f32},                {{ 64,  16,  64}, {4, 1, 1}, 1, 3}},
    {cdna, {f64, c32},           {{ 64,  64,  16}, {2, 2, 1}, 1, 2}},
    {cdna, {f64, c32},           {{ 64,  16,  32}, {4, 1, 1}, 1, 2}},
    {cdna, {c64},                {{ 64,  32,   8}, {2, 2, 1}, 1, 2}},
    {cdna, {c64},                {{ 64,  16,  16}, {4, 1, 1}, 1, 2}},

    {rdna, {f16, bf16, i8},      {{128, 128,  64}, {4, 2, 1}, 1, 1}},
    {rdna, {e4m3},               {{128, 128,  64}, {4, 2, 1}, 1, 1}, true},
    {rdna, {f16, bf16, widened}, {{ 64,  64,  64}, {2, 2, 1}, 1, 2}},
    {rdna, {f16, bf16, i8},      {{ 64,  16, 128}, {4, 1, 2}, 1, 2}},
    {rdna, {e4m3, widened},      {{ 64,  16, 128}, {4, 1, 2}, 1, 2}, true},
    // RDNA's matrix cores have no full precision, so these run on the vector units.
    {rdna, {f32},                {{128, 128,   8}, {2, 4, 1}, 1, 2}},
    {rdna, {f32},                {{ 64,  64,  16}, {2, 2, 1}, 1, 3}},
    {rdna, {f32},                {{ 64,   8,  64}, {2, 1, 4}, 1, 3}},
    {rdna, {f64, c32},           {{ 64,  64,   8}, {2, 4, 1}, 1, 2}},
    {rdna, {f64, c32},           {{ 64,   8,  32}, {4, 1, 2}, 1, 2}},
    {rdna, {c64},                {{ 64,  32,   8}, {2, 4, 1}, 1, 2}},
    {rdna, {c64},                {{ 32,   8,  32}, {2, 1, 4}, 1, 2}},
};

// A is expanded in registers. A row of the tile must have a whole word of positions.
inline constexpr FormRow full_precision_2_4_rows[] = {
    {cdna, {f32},                {{ 64,  64,  32}, {4, 1, 1}, 1, 2}},
    {cdna, {f64, c32},           {{ 64,  32,  32}, {4, 1, 1}, 1, 2}},
    {cdna, {c64},                {{ 64,  32,  32}, {4, 1, 1}, 1, 1}},
    {rdna, {f32},                {{ 64,  64,  32}, {4, 2, 1}, 1, 2}},
    {rdna, {f64, c32},           {{ 32,  32,  32}, {4, 1, 2}, 1, 2}},
    {rdna, {c64},                {{ 32,   8,  32}, {4, 1, 2}, 1, 2}},
};

// A tile lies within one row of blocks, so it serves the block sizes that its height divides.
inline constexpr FormRow blocked_ell_rows[] = {
    {cdna, {f16, bf16, i8},      {{ 64, 128,  64}, {2, 2, 1}, 1, 2}},
    {cdna, {f16, bf16},          {{ 32, 128,  64}, {1, 4, 1}, 1, 3}},
    {cdna, {f16, bf16, i8},      {{ 16, 128,  64}, {1, 4, 1}, 1, 3}},
    {rdna, {f16, bf16, i8},      {{ 64, 128,  64}, {2, 4, 1}, 1, 2}},
    {rdna, {f16, bf16},          {{ 32, 128,  64}, {1, 8, 1}, 1, 2}},
    {rdna, {f16, bf16, i8},      {{ 16, 128,  64}, {1, 8, 1}, 1, 2}},
};
// clang-format on

// The kernel for CSR and all other blocked-ELL has no tiling, and is the same on every chip.
inline constexpr Set<Chip> chips_with_rows{gfx90a, gfx942, gfx950, gfx1100, gfx12};
inline constexpr Operands operands_of_rows[] = {f16, bf16, i8, widened, f32, f64, c32, c64};

}  // namespace lacuna::catalog_rows
