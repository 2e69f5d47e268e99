// Every kernel that is compiled, for every chip. A new chip is its rows here and its instructions in arch/.
#pragma once

#include <array>
#include <cstddef>

#include "select/kernel_spec.hpp"

namespace lacuna {
namespace catalog_rows {

// Compile time limits how many configurations a pair of types gets: a row serves the pairs of its rank and above.
enum Rank : uint8_t { rare, common, main };

struct Row {
  Chip chip;
  Family family;
  Rank rank;
  Tiling tiling;  // K counts 16-bit elements; 8-bit types get twice as many
  Multicast multicast = Multicast::none;
};

using enum Chip;
using enum Family;

// clang-format off
inline constexpr Row rows[] = {
    //                        tile M, N, K     waves M, N, K  stages, blocks, teams
    // MI200. A is expanded in registers, so a wave's tile is wide: each expansion serves many columns.
    {gfx90a,  tiled, main,   {{256, 128,  64}, {4, 1, 1}, 1, 1}},
    {gfx90a,  tiled, main,   {{128, 128,  64}, {4, 1, 1}, 1, 2}},
    {gfx90a,  tiled, rare,   {{ 64,  64,  64}, {4, 1, 1}, 1, 2}},
    {gfx90a,  tiled, rare,   {{ 64,  16, 128}, {4, 1, 1}, 1, 2}},
    {gfx90a,  tiled, main,   {{ 16,  64, 128}, {1, 2, 2}, 1, 3}},
    {gfx90a,  tiled, main,   {{ 16,  16, 256}, {1, 1, 4}, 1, 4}},
    // MI300. Only waves of 128 x 128 read little enough of the LDS to keep the sparse instruction fed.
    {gfx942,  tiled, common, {{256, 256,  64}, {2, 2, 1}, 1, 1}},
    {gfx942,  tiled, rare,   {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {gfx942,  tiled, main,   {{ 64,  64, 128}, {2, 1, 2}, 1, 2}},
    {gfx942,  tiled, rare,   {{ 64,  16, 256}, {2, 1, 2}, 1, 2}},
    {gfx942,  tiled, main,   {{ 16,  64, 128}, {1, 2, 2}, 1, 3}},
    {gfx942,  tiled, common, {{ 16,  16, 256}, {1, 1, 4}, 1, 4}},
    // MI350. Its larger LDS lets the thin tiles go deeper, and keep more loads in flight.
    {gfx950,  tiled, common, {{256, 256,  64}, {2, 2, 1}, 1, 1}},
    {gfx950,  tiled, rare,   {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {gfx950,  tiled, main,   {{ 64,  64, 128}, {2, 1, 2}, 1, 3}},
    {gfx950,  tiled, rare,   {{ 64,  16, 256}, {2, 1, 2}, 1, 3}},
    {gfx950,  tiled, main,   {{ 16,  64, 256}, {1, 1, 4}, 1, 3}},
    {gfx950,  tiled, common, {{ 16,  16, 512}, {1, 1, 4}, 1, 4}},
    // RDNA 3. Both halves of a wave hold the whole of A and B, which leaves registers for small wave tiles only.
    {gfx1100, tiled, main,   {{128, 128,  64}, {4, 2, 1}, 1, 1}},
    {gfx1100, tiled, rare,   {{ 64,  64,  64}, {4, 1, 1}, 1, 2}},
    {gfx1100, tiled, rare,   {{ 64,  16, 128}, {4, 1, 2}, 1, 2}},
    {gfx1100, tiled, main,   {{ 16,  64, 128}, {1, 1, 4}, 1, 3}},
    {gfx1100, tiled, main,   {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
    // RDNA 4. A wave has 256 registers at most, half of them for a 64 x 64 tile.
    {gfx12,   tiled, common, {{256, 128,  64}, {4, 2, 1}, 1, 1}},
    {gfx12,   tiled, rare,   {{128,  64,  64}, {2, 2, 1}, 1, 2}},
    {gfx12,   tiled, main,   {{ 32,  32, 128}, {1, 1, 4}, 1, 4}},
    {gfx12,   tiled, rare,   {{ 64,  16, 128}, {2, 1, 2}, 1, 4}},
    {gfx12,   tiled, main,   {{ 16,  64, 128}, {1, 1, 4}, 1, 3}},
    {gfx12,   tiled, common, {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
    // Every NVIDIA GPU.
    {sm80,    tiled, main,   {{256, 128,  64}, {4, 2, 1}, 1, 1}},
    {sm80,    tiled, rare,   {{128,  64,  64}, {2, 2, 1}, 1, 3}},
    {sm80,    tiled, main,   {{ 64,  32, 128}, {2, 1, 4}, 1, 2}},
    {sm80,    tiled, rare,   {{ 64,  16, 256}, {2, 1, 4}, 1, 2}},
    {sm80,    tiled, main,   {{ 16,  64, 128}, {1, 2, 4}, 1, 2}},
    {sm80,    tiled, rare,   {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
    {sm80,    async, main,   {{128, 128,  64}, {2, 2, 1}, 3, 2}},
    {sm80,    async, main,   {{ 64,  64, 128}, {2, 2, 2}, 3, 2}},
    {sm80,    async, main,   {{ 32,  32, 256}, {1, 1, 8}, 3, 2}},
    {sm80,    async, main,   {{ 32,  16, 256}, {1, 1, 8}, 5, 2}},
    {sm80,    async, main,   {{ 16, 128,  64}, {1, 4, 2}, 5, 2}},
    {sm80,    async, main,   {{ 16,  64, 128}, {1, 2, 4}, 5, 2}},
    {sm80,    async, main,   {{ 16,  32, 256}, {1, 1, 8}, 4, 2}},
    {sm80,    async, main,   {{ 16,  16, 512}, {1, 1, 8}, 3, 2}},
    {sm80,    async, main,   {{ 16,  16, 128}, {1, 1, 4}, 4, 4}},
    {sm80,    async, main,   {{ 16,   8, 512}, {1, 1, 8}, 5, 2}},
    // Hopper. Many widths, because a product of a few microseconds is one round of tiles, and should fill the chip.
    // Those that leave half an SM free let the next kernel's blocks get ready beside them.
    {sm90,    hopper, main,   {{256, 208,  64}, {2, 1, 1}, 4, 1}},
    {sm90,    hopper, main,   {{256, 208,  64}, {2, 1, 1}, 4, 1}, Multicast::a},
    {sm90,    hopper, main,   {{256, 208,  64}, {2, 1, 1}, 4, 1}, Multicast::b},
    {sm90,    hopper, main,   {{256, 192,  64}, {2, 1, 1}, 4, 1}},
    {sm90,    hopper, main,   {{256, 192,  64}, {2, 1, 1}, 4, 1}, Multicast::a},
    {sm90,    hopper, main,   {{256, 192,  64}, {2, 1, 1}, 4, 1}, Multicast::b},
    {sm90,    hopper, common, {{256, 128,  64}, {2, 1, 1}, 5, 1}},
    {sm90,    hopper, common, {{256, 128,  64}, {2, 1, 1}, 5, 1}, Multicast::a},
    {sm90,    hopper, main,   {{256,  96,  64}, {2, 1, 1}, 6, 1}},
    {sm90,    hopper, main,   {{128, 208,  64}, {2, 1, 1}, 5, 1}},
    {sm90,    hopper, main,   {{128, 208,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {sm90,    hopper, common, {{128, 192,  64}, {2, 1, 1}, 5, 1}},
    {sm90,    hopper, common, {{128, 192,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {sm90,    hopper, main,   {{128, 192,  64}, {1, 1, 1}, 5, 1, 2}},
    {sm90,    hopper, main,   {{128, 192,  64}, {1, 1, 1}, 5, 1, 2}, Multicast::b},
    {sm90,    hopper, main,   {{128, 128,  64}, {1, 1, 1}, 7, 1, 2}},
    {sm90,    hopper, main,   {{128, 128,  64}, {1, 1, 1}, 7, 1, 2}, Multicast::b},
    {sm90,    hopper, main,   {{128, 128,  64}, {1, 1, 1}, 3, 2}},
    {sm90,    hopper, rare,   {{128, 128,  64}, {2, 1, 1}, 7, 1}},
    {sm90,    hopper, main,   {{128, 128, 128}, {2, 1, 1}, 3, 1}},
    {sm90,    hopper, main,   {{128, 112, 128}, {2, 1, 1}, 4, 1}},
    {sm90,    hopper, main,   {{128,  96, 128}, {2, 1, 1}, 4, 1}},
    {sm90,    hopper, main,   {{128,  64, 128}, {2, 1, 1}, 5, 1}},
    {sm90,    hopper, common, {{128,  64,  64}, {1, 1, 1}, 4, 2}},
    {sm90,    hopper, common, {{ 64, 128,  64}, {1, 1, 1}, 4, 2}},
    {sm90,    hopper, main,   {{ 64, 128, 128}, {1, 1, 1}, 5, 2}},
    {sm90,    hopper, main,   {{ 64,  96, 128}, {1, 1, 1}, 6, 2}},
    {sm90,    hopper, main,   {{ 64,  96, 128}, {1, 1, 1}, 2, 2}},
    {sm90,    hopper, rare,   {{ 64,  64,  64}, {1, 1, 1}, 7, 2}},
    {sm90,    hopper, main,   {{ 64,  64, 128}, {1, 1, 1}, 3, 2}},
    {sm90,    hopper, main,   {{ 64,  64, 128}, {1, 1, 1}, 8, 2}},
    {sm90,    hopper, main,   {{ 64,  32, 128}, {1, 1, 1}, 5, 2}},
    {sm90,    hopper, main,   {{ 64,  32, 128}, {1, 1, 1}, 10, 2}},
    {sm90,    hopper, common, {{ 64,  16,  64}, {1, 1, 1}, 10, 2}},
};
// clang-format on

constexpr Rank rank_of(Operands operands) {
  if (operands <= Operands::i8) return main;
  return operands == Operands::e4m3 ? common : rare;
}

constexpr bool exists(const KernelSpec& spec) {
  const bool is_native_fp8 = spec.operands > Operands::i8 && spec.operands != Operands::widened;
  const bool has_16_bits = stored_bytes(spec.operands) == 2;
  const Extents& tile = spec.tiling.tile;
  switch (spec.family) {
    case tiled:
      return !is_native_fp8 || spec.chip == gfx942 || spec.chip == gfx950 || spec.chip == gfx12;
    case async:  // shared memory is read transposed in 16-bit units only
      return has_16_bits || (spec.operands == Operands::i8 && spec.b_along_k);
    default:
      if (has_16_bits) return spec.b_along_k || tile.n % 32 == 0;
      return spec.b_along_k && spec.operands != Operands::widened && tile.k == 128;
  }
}

template <class Visit>
constexpr void for_each_kernel(Visit visit) {
  for (int kind = 0; kind <= static_cast<int>(Operands::widened); ++kind) {
    for (const Row& row : rows) {
      for (const bool b_along_k : {true, false}) {
        KernelSpec spec{row.chip, row.family, static_cast<Operands>(kind), b_along_k, row.tiling, row.multicast};
        spec.tiling.tile.k *= 2 / multiplied_bytes(spec.operands);
        if (row.rank <= rank_of(spec.operands) && exists(spec)) visit(spec);
      }
    }
  }
}

constexpr size_t count() {
  size_t kernels = 0;
  for_each_kernel([&](const KernelSpec&) { ++kernels; });
  return kernels;
}

}  // namespace catalog_rows

inline constexpr auto catalog = [] {
  std::array<KernelSpec, catalog_rows::count()> kernels;
  size_t next = 0;
  catalog_rows::for_each_kernel([&](const KernelSpec& spec) { kernels[next++] = spec; });
  return kernels;
}();

}  // namespace lacuna
