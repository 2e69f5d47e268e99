// AMD's traits for a 2:4 A of 8 or 16 bits.
#pragma once

#include "arch/amd/dense.hpp"
#include "arch/positions.hpp"

namespace lacuna::arch {

template <Operands Kind, int Lanes, int Parts>
struct Sparse16x16 : Lanes16x16<Kind, Lanes, Parts> {
  struct A {
    Chunk values = {};
    uint32_t positions = first_two_positions;
  };

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& positions, int row, int k_step, unsigned lane) {
    using Bits = std::conditional_t<Sparse16x16::lane_k == 16, uint16_t, uint32_t>;
    const int run = k_step * Parts + Sparse16x16::part_of(lane);
    return {load_shared<Chunk>(values.at(row + lane % 16, run * chunk_bytes)),
            load_shared<Bits>(positions.at(row + lane % 16, run * sizeof(Bits)))};
  }
};

// For chips with dense instructions only: a lane spreads its values to their positions once, as it reads them.
template <class Base, class Sparse>
struct Expanding : Base {
  template <class Values, class Positions>
  LACUNA_DEVICE static typename Base::A read_a(const Values& values, const Positions& positions, int row, int k_step,
                                               unsigned lane) {
    using Group = std::conditional_t<Base::element_bytes == 2, uint64_t, uint32_t>;
    constexpr int bits = 8 * Base::element_bytes;
    const typename Sparse::A sparse = Sparse::read_a(values, positions, row, k_step, lane);
    Group groups[Base::lane_k / 4];
    LACUNA_UNROLL
    for (int group = 0; group < Base::lane_k / 4; ++group) {
      const auto placed = [&](int i) {
        const Group value = sparse.values.word[i * bits / 32] >> (i * bits % 32) & ((1U << bits) - 1);
        return value << ((sparse.positions >> (2 * i) & 3) * bits);
      };
      groups[group] = placed(2 * group) | placed(2 * group + 1);
    }
    return {bits_as<Words<8>>(groups)};
  }
};

template <Chip Target, Operands Kind>
struct SparseCores;

// Calls the FP8 instruction for this pair of encodings.
#define LACUNA_FP8_CALL(prefix, suffix, ...)                                               \
  if constexpr (Kind == Operands::e4m3) sums = prefix##_fp8_fp8##suffix(__VA_ARGS__);      \
  if constexpr (Kind == Operands::e5m2) sums = prefix##_bf8_bf8##suffix(__VA_ARGS__);      \
  if constexpr (Kind == Operands::e4m3_e5m2) sums = prefix##_fp8_bf8##suffix(__VA_ARGS__); \
  if constexpr (Kind == Operands::e5m2_e4m3) sums = prefix##_bf8_fp8##suffix(__VA_ARGS__)

template <Operands Kind>
struct SparseCores<Chip::gfx90a, Kind> : Expanding<DenseCores<Chip::gfx90a, Kind>, Sparse16x16<Kind, 64, 4>> {};

template <Operands Kind>
struct SparseCores<Chip::gfx942, Kind> : Sparse16x16<Kind, 64, 4> {
  static constexpr int calls = 2;

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    const auto positions = static_cast<int>(a.positions >> (call * SparseCores::lane_k / 2));
    if constexpr (Kind == Operands::f16) {
      sums = __builtin_amdgcn_smfmac_f32_16x16x32_f16(slice<Vector<_Float16, 4>>(a.values, call),
                                                      slice<Vector<_Float16, 8>>(b, call), sums, positions, 0, 0);
    } else if constexpr (SparseCores::is_bf16) {
      sums = __builtin_amdgcn_smfmac_f32_16x16x32_bf16(slice<Vector<short, 4>>(a.values, call),
                                                       slice<Vector<short, 8>>(b, call), sums, positions, 0, 0);
    } else {
      const auto a_bytes = slice<Vector<int, 2>>(a.values, call);
      const auto b_bytes = slice<Vector<int, 4>>(b, call);
      if constexpr (Kind == Operands::i8)
        sums = __builtin_amdgcn_smfmac_i32_16x16x64_i8(a_bytes, b_bytes, sums, positions, 0, 0);
      LACUNA_FP8_CALL(__builtin_amdgcn_smfmac_f32_16x16x64, , a_bytes, b_bytes, sums, positions, 0, 0);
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

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int /*call*/, const A& a, const Words<8>& b, Sums& sums) {
    const auto positions = static_cast<int>(a.positions);
    if constexpr (Kind == Operands::f16) {
      sums = __builtin_amdgcn_smfmac_f32_16x16x64_f16(bits_as<Vector<_Float16, 8>>(a.values),
                                                      bits_as<Vector<_Float16, 16>>(b), sums, positions, 0, 0);
    } else if constexpr (SparseCores::is_bf16) {
      sums = __builtin_amdgcn_smfmac_f32_16x16x64_bf16(bits_as<Vector<Bfloat, 8>>(a.values),
                                                       bits_as<Vector<Bfloat, 16>>(b), sums, positions, 0, 0);
    } else {
      const auto a_bytes = bits_as<Vector<int, 4>>(a.values);
      const auto b_bytes = bits_as<Vector<int, 8>>(b);
      if constexpr (Kind == Operands::i8)
        sums = __builtin_amdgcn_smfmac_i32_16x16x128_i8(a_bytes, b_bytes, sums, positions, 0, 0);
      LACUNA_FP8_CALL(__builtin_amdgcn_smfmac_f32_16x16x128, , a_bytes, b_bytes, sums, positions, 0, 0);
    }
  }
};

template <Operands Kind>
struct SparseCores<Chip::gfx1100, Kind> : Expanding<DenseCores<Chip::gfx1100, Kind>, Sparse16x16<Kind, 32, 1>> {};

template <Operands Kind>
struct SparseCores<Chip::gfx12, Kind> : Sparse16x16<Kind, 32, 2> {
  static constexpr int calls = SparseCores::step / 32;

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    const auto positions = static_cast<int>(a.positions >> (16 * call));
    if constexpr (Kind == Operands::f16) {
      sums = __builtin_amdgcn_swmmac_f32_16x16x32_f16_w32(bits_as<Vector<_Float16, 8>>(a.values),
                                                          bits_as<Vector<_Float16, 16>>(b), sums, positions);
    } else if constexpr (SparseCores::is_bf16) {
      sums = __builtin_amdgcn_swmmac_f32_16x16x32_bf16_w32(bits_as<Vector<short, 8>>(a.values),
                                                           bits_as<Vector<short, 16>>(b), sums, positions);
    } else {
      const auto a_bytes = slice<Vector<int, 2>>(a.values, call);
      const auto b_bytes = slice<Vector<int, 4>>(b, call);
      if constexpr (Kind == Operands::i8)
        sums = __builtin_amdgcn_swmmac_i32_16x16x32_iu8_w32(true, a_bytes, true, b_bytes, sums, positions, false);
      LACUNA_FP8_CALL(__builtin_amdgcn_swmmac_f32_16x16x32, _w32, a_bytes, b_bytes, sums, positions);
    }
  }
};

#undef LACUNA_FP8_CALL

}  // namespace lacuna::arch
