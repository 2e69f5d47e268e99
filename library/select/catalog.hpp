// Every kernel that is compiled, for every chip. A new chip is its rows and its instructions in arch/.
#pragma once

#include <array>
#include <cstddef>

#include "select/catalog_amd.hpp"
#include "select/catalog_nvidia.hpp"

namespace lacuna {
namespace catalog_rows {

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
      // Along N, panels of 32 columns are slow to fetch, and pay only in the smallest tiles.
      if (has_16_bits) return spec.b_along_k || tile.n % (tile.m == 64 ? 32 : 64) == 0;
      return spec.b_along_k && spec.operands != Operands::widened && tile.k == 128;
  }
}

template <class Visit>
constexpr void for_each_kernel(Visit visit) {
  const auto visit_row = [&](const Row& row) {
    for (int kind = 0; kind <= static_cast<int>(Operands::widened); ++kind) {
      for (const bool b_along_k : {true, false}) {
        KernelSpec spec{row.chip, row.family, static_cast<Operands>(kind), b_along_k, row.tiling, row.multicast};
        spec.tiling.tile.k *= 2 / multiplied_bytes(spec.operands);
        if (row.rank <= rank_of(spec.operands) && exists(spec)) visit(spec);
      }
    }
  };
  for (const Row& row : amd_rows) visit_row(row);
  for (const Row& row : nvidia_rows) visit_row(row);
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
