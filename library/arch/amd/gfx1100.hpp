// The matrix instructions of RDNA 3, which has dense ones only.
#pragma once

#include "arch/amd/cores.hpp"

namespace lacuna::arch {

// Both halves of the wave hold all of A and B, and they share the accumulators by alternate rows.
template <Operands Kind>
struct DenseCores<Chip::gfx1100, Kind> : Dense16x16<Kind, 32, 1, 16 * multiplied_bytes(Kind)> {
  static constexpr bool repeats_operands = true;
  static constexpr bool alternates_rows = true;

  LACUNA_DEVICE static int row_of(unsigned lane, int i) { return 2 * i + lane / 16; }

  template <class A, class Accumulators>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Accumulators& acc) {
    if constexpr (Kind == Operands::f16) LACUNA_WMMA(f32_16x16x16_f16_w32, Vector<_Float16, 16>);
    if constexpr (DenseCores::is_bf16) LACUNA_WMMA(f32_16x16x16_bf16_w32, Vector<short, 16>);
    if constexpr (Kind == Operands::i8) LACUNA_SIGNED_WMMA(i32_16x16x16_iu8_w32, Vector<int, 4>);
  }
};

}  // namespace lacuna::arch
