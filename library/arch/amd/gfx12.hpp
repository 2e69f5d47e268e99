// The matrix instructions of RDNA 4.
#pragma once

#include "arch/amd/cores.hpp"

namespace lacuna::arch {

template <Operands Kind>
struct DenseCores<Chip::gfx12, Kind> : Dense16x16<Kind, 32, 2, 8 * multiplied_bytes(Kind)> {
  template <class A, class Accumulators>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Accumulators& acc) {
    if constexpr (Kind == Operands::f16) LACUNA_WMMA(f32_16x16x16_f16_w32_gfx12, Vector<_Float16, 8>);
    if constexpr (DenseCores::is_bf16) LACUNA_WMMA(f32_16x16x16_bf16_w32_gfx12, Vector<short, 8>);
    if constexpr (Kind == Operands::i8) LACUNA_SIGNED_WMMA(i32_16x16x16_iu8_w32_gfx12, Vector<int, 2>);
    if constexpr (Kind == Operands::e4m3) LACUNA_WMMA(f32_16x16x16_fp8_fp8_w32_gfx12, Vector<int, 2>);
  }
};

template <Operands Kind>
struct SparseCores<Chip::gfx12, Kind> : Sparse16x16<Kind, 32, 2> {
  static constexpr int calls = SparseCores::step / 32;

  template <class A, class Accumulators>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Accumulators& acc) {
    const auto positions = static_cast<int>(a.positions >> (16 * call));
    if constexpr (Kind == Operands::f16) {
      acc = __builtin_amdgcn_swmmac_f32_16x16x32_f16_w32(bits_as<Vector<_Float16, 8>>(a.values),
                                                         bits_as<Vector<_Float16, 16>>(b), acc, positions);
    } else if constexpr (SparseCores::is_bf16) {
      acc = __builtin_amdgcn_swmmac_f32_16x16x32_bf16_w32(bits_as<Vector<short, 8>>(a.values),
                                                          bits_as<Vector<short, 16>>(b), acc, positions);
    } else {
      const auto a_bytes = slice<Vector<int, 2>>(a.values, call);
      const auto b_bytes = slice<Vector<int, 4>>(b, call);
      if constexpr (Kind == Operands::i8)
        acc = __builtin_amdgcn_swmmac_i32_16x16x32_iu8_w32(true, a_bytes, true, b_bytes, acc, positions, false);
      LACUNA_FP8_CALL(__builtin_amdgcn_swmmac_f32_16x16x32, _w32, a_bytes, b_bytes, acc, positions);
    }
  }
};

}  // namespace lacuna::arch
