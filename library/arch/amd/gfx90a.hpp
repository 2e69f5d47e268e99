// The matrix instructions of CDNA 2, which has dense ones only.
#pragma once

#include "arch/amd/cores.hpp"

namespace lacuna::arch {

template <Operands Kind>
struct DenseCores<Chip::gfx90a, Kind> : Dense16x16<Kind, 64, 4, 4 * multiplied_bytes(Kind)> {
  template <class A, class Accumulators>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Accumulators& acc) {
    if constexpr (Kind == Operands::f16) LACUNA_MFMA(f32_16x16x16f16, Vector<_Float16, 4>);
    if constexpr (DenseCores::is_bf16) LACUNA_MFMA(f32_16x16x16bf16_1k, Vector<short, 4>);
    if constexpr (Kind == Operands::i8) LACUNA_MFMA(i32_16x16x16i8, int);
  }
};

}  // namespace lacuna::arch
