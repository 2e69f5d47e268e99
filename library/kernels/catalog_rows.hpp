// Turns the rows that a family lists into its catalogue.
#pragma once

#include <array>
#include <initializer_list>
#include <span>

#include "kernels/memory.hpp"

namespace lacuna {
namespace catalog_rows {

using enum Chip;
using enum Operands;

template <class Enum>
struct Set {
  uint32_t members = 0;

  constexpr Set(std::initializer_list<Enum> list) {
    for (const Enum member : list) members |= 1U << static_cast<int>(member);
  }
  [[nodiscard]] constexpr bool has(Enum member) const { return (members >> static_cast<int>(member) & 1) != 0; }
};

// Compile time limits how many tilings the rarer types get.
inline constexpr Set<Operands> usual{f16, bf16, i8};
inline constexpr Set<Operands> and_e4m3{f16, bf16, i8, e4m3};
inline constexpr Set<Operands> and_fp8{f16, bf16, i8, e4m3, e5m2, e4m3_e5m2, e5m2_e4m3, widened};
inline constexpr Set<Operands> coded{i4_f16, i4_bf16, i8_f16, i8_bf16, e4m3_f16, e4m3_bf16};

struct Row {
  Set<Chip> chips;
  Set<Operands> operands;
  Tiling tiling;  // types that are multiplied in 8 bits get twice this K
  Multicast multicast = Multicast::none;
  bool only_along_k = false;
};

// A dense product's two mixed layouts are each other's transposes, and so can share a kernel. A thin tile is compiled
// for both, and so serves a thin M as well as a thin N. With turns_oblong, every oblong tile runs both ways.
template <class Add>
constexpr void add_layouts(KernelSpec spec, bool only_along_k, bool turns_oblong, Add add) {
  const bool is_dense = spec.route == LACUNA_ROUTE_DENSE;
  const Extents& tile = spec.tiling.tile;
  const bool is_thin = tile.n <= 16 && tile.m > tile.n;
  const bool turns = is_thin || (turns_oblong && tile.m != tile.n);
  for (const bool a_along_k : {true, false}) {
    for (const bool b_along_k : {true, false}) {
      if (only_along_k && !(a_along_k && b_along_k)) continue;
      if (!a_along_k && (!is_dense || (b_along_k && !is_thin))) continue;
      spec.a_along_k = a_along_k;
      spec.b_along_k = b_along_k;
      for (const bool swapped : {false, true}) {
        spec.swapped = swapped;
        if (!swapped || (is_dense && (turns || a_along_k != b_along_k))) add(spec);
      }
    }
  }
}

// In full precision, one kernel takes every layout.
template <class Add>
constexpr void add_rows(std::span<const Row> rows, lacuna_route route, bool turns_oblong, Add add) {
  for (const Row& row : rows) {
    for (const ChipFacts& facts : chips) {
      if (!row.chips.has(facts.chip)) continue;
      for (const OperandTypes& types : operand_types) {
        if (!row.operands.has(types.kind)) continue;
        KernelSpec spec{facts.chip, types.kind, route, true, true, false, row.tiling, row.multicast};
        if (size_of(types.multiplied) == 1) spec.tiling.tile.k *= 2;
        add_layouts(spec, row.only_along_k || is_full_precision(types.kind), turns_oblong, add);
      }
    }
  }
}

// A kernel without tiles is the same on every chip.
template <class Add>
constexpr void add_for_every_chip(std::span<const Operands> kinds, lacuna_route route, Add add) {
  for (const ChipFacts& facts : chips) {
    for (const Operands kind : kinds) {
      if (!facts.base) add(KernelSpec{facts.chip, kind, route});
    }
  }
}

template <class Loop>
constexpr size_t count_kernels() {
  size_t kernels = 0;
  Loop::for_each_kernel([&](const KernelSpec&) { ++kernels; });
  return kernels;
}

template <class Loop>
constexpr auto collect_kernels() {
  std::array<KernelSpec, count_kernels<Loop>()> kernels;
  size_t next = 0;
  Loop::for_each_kernel([&](const KernelSpec& spec) { kernels[next++] = Loop::complete(spec); });
  return kernels;
}

}  // namespace catalog_rows

// Loop::for_each_kernel(add) lists a family's kernels, and Loop::complete(spec) works out their threads and memory.
template <class Loop>
inline constexpr auto catalog_of = catalog_rows::collect_kernels<Loop>();

}  // namespace lacuna
