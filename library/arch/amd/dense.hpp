// AMD's traits for a dense A of 8 or 16 bits. Of the FP8 pairs they take e4m3.
#pragma once

#include "arch/amd/lanes.hpp"

namespace lacuna::arch {

// A call takes so many bytes of a lane's A, and of its B.
template <Operands Kind, int Lanes, int Parts, int CallBytes>
struct Dense16x16 : Lanes16x16<Kind, Lanes, Parts> {
  static constexpr int calls = 2 * chunk_bytes / CallBytes;

  struct A {
    Words<8> dense = {};
  };

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& /*none*/, int row, int k_step, unsigned lane) {
    return {Dense16x16::read_b(values, row, k_step, lane)};
  }
};

template <Chip Target, Operands Kind>
struct DenseCores;

#define LACUNA_MFMA(name, ...) \
  sums = __builtin_amdgcn_mfma_##name(slice<__VA_ARGS__>(a.dense, call), slice<__VA_ARGS__>(b, call), sums, 0, 0, 0)
#define LACUNA_WMMA(name, ...) \
  sums = __builtin_amdgcn_wmma_##name(slice<__VA_ARGS__>(a.dense, call), slice<__VA_ARGS__>(b, call), sums)
#define LACUNA_SIGNED_WMMA(name, ...)                                                                             \
  sums = __builtin_amdgcn_wmma_##name(true, slice<__VA_ARGS__>(a.dense, call), true, slice<__VA_ARGS__>(b, call), \
                                      sums, false)

template <Operands Kind>
struct DenseCores<Chip::gfx90a, Kind> : Dense16x16<Kind, 64, 4, 4 * multiplied_bytes(Kind)> {
  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    if constexpr (Kind == Operands::f16) LACUNA_MFMA(f32_16x16x16f16, Vector<_Float16, 4>);
    if constexpr (DenseCores::is_bf16) LACUNA_MFMA(f32_16x16x16bf16_1k, Vector<short, 4>);
    if constexpr (Kind == Operands::i8) LACUNA_MFMA(i32_16x16x16i8, int);
  }
};

template <Operands Kind>
struct DenseCores<Chip::gfx942, Kind> : Dense16x16<Kind, 64, 4, 8> {
  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    if constexpr (multiplied_bytes(Kind) == 2) DenseCores<Chip::gfx90a, Kind>::multiply(call, a, b, sums);
    if constexpr (Kind == Operands::i8) LACUNA_MFMA(i32_16x16x32_i8, int64_t);
    if constexpr (Kind == Operands::e4m3) LACUNA_MFMA(f32_16x16x32_fp8_fp8, int64_t);
  }
};

template <Operands Kind>
struct DenseCores<Chip::gfx950, Kind> : Dense16x16<Kind, 64, 4, Kind == Operands::e4m3 ? 8 : 16> {
  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    if constexpr (Kind == Operands::f16) LACUNA_MFMA(f32_16x16x32_f16, Vector<_Float16, 8>);
    if constexpr (DenseCores::is_bf16) LACUNA_MFMA(f32_16x16x32_bf16, Vector<Bfloat, 8>);
    if constexpr (Kind == Operands::i8) LACUNA_MFMA(i32_16x16x64_i8, Vector<int, 4>);
    if constexpr (Kind == Operands::e4m3) LACUNA_MFMA(f32_16x16x32_fp8_fp8, int64_t);
  }
};

// Both halves of the wave hold all of A and B, and they share the sums by alternate rows.
template <Operands Kind>
struct DenseCores<Chip::gfx1100, Kind> : Dense16x16<Kind, 32, 1, 16 * multiplied_bytes(Kind)> {
  LACUNA_DEVICE static int row_of(unsigned lane, int i) { return 2 * i + lane / 16; }

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    if constexpr (Kind == Operands::f16) LACUNA_WMMA(f32_16x16x16_f16_w32, Vector<_Float16, 16>);
    if constexpr (DenseCores::is_bf16) LACUNA_WMMA(f32_16x16x16_bf16_w32, Vector<short, 16>);
    if constexpr (Kind == Operands::i8) LACUNA_SIGNED_WMMA(i32_16x16x16_iu8_w32, Vector<int, 4>);
  }
};

template <Operands Kind>
struct DenseCores<Chip::gfx12, Kind> : Dense16x16<Kind, 32, 2, 8 * multiplied_bytes(Kind)> {
  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    if constexpr (Kind == Operands::f16) LACUNA_WMMA(f32_16x16x16_f16_w32_gfx12, Vector<_Float16, 8>);
    if constexpr (DenseCores::is_bf16) LACUNA_WMMA(f32_16x16x16_bf16_w32_gfx12, Vector<short, 8>);
    if constexpr (Kind == Operands::i8) LACUNA_SIGNED_WMMA(i32_16x16x16_iu8_w32_gfx12, Vector<int, 2>);
    if constexpr (Kind == Operands::e4m3) LACUNA_WMMA(f32_16x16x16_fp8_fp8_w32_gfx12, Vector<int, 2>);
  }
};

#undef LACUNA_MFMA
#undef LACUNA_WMMA
#undef LACUNA_SIGNED_WMMA

}  // namespace lacuna::arch
