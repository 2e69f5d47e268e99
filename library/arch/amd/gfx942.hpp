// The matrix instructions of CDNA 3.
#pragma once

#include "arch/amd/cores.hpp"

namespace lacuna::arch {

template <Operands Kind>
struct DenseCores<Chip::gfx942, Kind> : Dense16x16<Kind, 64, 4, 8> {
  template <class A, class Accumulators>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Accumulators& acc) {
    if constexpr (Kind == Operands::f16) LACUNA_MFMA(f32_16x16x16f16, Vector<_Float16, 4>);
    if constexpr (DenseCores::is_bf16) LACUNA_MFMA(f32_16x16x16bf16_1k, Vector<short, 4>);
    if constexpr (Kind == Operands::i8) LACUNA_MFMA(i32_16x16x32_i8, int64_t);
    if constexpr (Kind == Operands::e4m3) LACUNA_MFMA(f32_16x16x32_fp8_fp8, int64_t);
  }
};

template <Operands Kind>
struct SparseCores<Chip::gfx942, Kind> : Sparse16x16<Kind, 64, 4> {
  static constexpr int calls = 2;

  template <class A, class Accumulators>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Accumulators& acc) {
    const auto positions = static_cast<int>(a.positions >> (call * SparseCores::lane_k / 2));
    if constexpr (Kind == Operands::f16) {
      acc = __builtin_amdgcn_smfmac_f32_16x16x32_f16(slice<Vector<_Float16, 4>>(a.values, call),
                                                     slice<Vector<_Float16, 8>>(b, call), acc, positions, 0, 0);
    } else if constexpr (SparseCores::is_bf16) {
      acc = __builtin_amdgcn_smfmac_f32_16x16x32_bf16(slice<Vector<short, 4>>(a.values, call),
                                                      slice<Vector<short, 8>>(b, call), acc, positions, 0, 0);
    } else {
      const auto a_bytes = slice<Vector<int, 2>>(a.values, call);
      const auto b_bytes = slice<Vector<int, 4>>(b, call);
      if constexpr (Kind == Operands::i8)
        acc = __builtin_amdgcn_smfmac_i32_16x16x64_i8(a_bytes, b_bytes, acc, positions, 0, 0);
      LACUNA_FP8_CALL(__builtin_amdgcn_smfmac_f32_16x16x64, , a_bytes, b_bytes, acc, positions, 0, 0);
    }
  }
};

}  // namespace lacuna::arch
