// The matrix instructions of CDNA 4.
#pragma once

#include "arch/amd/cores.hpp"

namespace lacuna::arch {

template <Operands Kind>
struct DenseCores<Chip::gfx950, Kind> : Dense16x16<Kind, 64, 4, Kind == Operands::e4m3 ? 32 : 16> {
  template <class A, class Accumulators>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Accumulators& acc) {
    if constexpr (Kind == Operands::f16) LACUNA_MFMA(f32_16x16x32_f16, Vector<_Float16, 8>);
    if constexpr (DenseCores::is_bf16) LACUNA_MFMA(f32_16x16x32_bf16, Vector<Bfloat, 8>);
    if constexpr (Kind == Operands::i8) LACUNA_MFMA(i32_16x16x64_i8, Vector<int, 4>);
    if constexpr (Kind == Operands::e4m3) {
      // Format 0 is e4m3, and constant scales of 0 select the instruction without scales.
      acc = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(bits_as<Vector<int, 8>>(a.dense),
                                                             bits_as<Vector<int, 8>>(b), acc, 0, 0, 0, 0, 0, 0);
    }
  }
};

template <Operands Kind>
struct SparseCores<Chip::gfx950, Kind> : Sparse16x16<Kind, 64, 4> {
  static constexpr int calls = 1;

  // Here A and B do not agree: a lane's A is one run of K, but its B is two, half a step apart.
  template <class Tile>
  LACUNA_DEVICE static Words<8> read_b(const Tile& tile, int col, int k_step, unsigned lane) {
    const int first = 8 * k_step + SparseCores::part_of(lane);
    return SparseCores::read_chunks(tile, col + lane % 16, first, first + 4);
  }

  template <class A, class Accumulators>
  LACUNA_DEVICE static void multiply(int /*call*/, const A& a, const Words<8>& b, Accumulators& acc) {
    const auto positions = static_cast<int>(a.positions);
    if constexpr (Kind == Operands::f16) {
      acc = __builtin_amdgcn_smfmac_f32_16x16x64_f16(bits_as<Vector<_Float16, 8>>(a.values),
                                                     bits_as<Vector<_Float16, 16>>(b), acc, positions, 0, 0);
    } else if constexpr (SparseCores::is_bf16) {
      acc = __builtin_amdgcn_smfmac_f32_16x16x64_bf16(bits_as<Vector<Bfloat, 8>>(a.values),
                                                      bits_as<Vector<Bfloat, 16>>(b), acc, positions, 0, 0);
    } else {
      const auto a_bytes = bits_as<Vector<int, 4>>(a.values);
      const auto b_bytes = bits_as<Vector<int, 8>>(b);
      if constexpr (Kind == Operands::i8)
        acc = __builtin_amdgcn_smfmac_i32_16x16x128_i8(a_bytes, b_bytes, acc, positions, 0, 0);
      LACUNA_FP8_CALL(__builtin_amdgcn_smfmac_f32_16x16x128, , a_bytes, b_bytes, acc, positions, 0, 0);
    }
  }
};

}  // namespace lacuna::arch
