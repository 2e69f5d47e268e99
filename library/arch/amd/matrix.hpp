// AMD's side of arch/matrix.hpp. Every instruction here makes 16 x 16 sums.
//
// Lane 16 p + r works on row r of A and column r of B, in part p of the step's K. Which k a register stands for is free
// as long as A and B agree, so each lane takes a contiguous run, whatever the instruction's own order: one chunk of
// values and two of B. Where a call takes less than that, a step is several calls.
#pragma once

#include <type_traits>

#include "arch/device.hpp"
#include "arch/positions.hpp"
#include "select/kernel_spec.hpp"

namespace lacuna::arch {

template <class T, int Count>
using Vector = T __attribute__((ext_vector_type(Count)));

#ifdef LACUNA_WAVESIM
using Bfloat = short;  // x86 would pass each __bf16 through a float
#else
using Bfloat = __bf16;
#endif

// The index-th run of registers that makes up a To.
template <class To, int Count>
LACUNA_DEVICE To slice(const Words<Count>& words, int index) {
  Words<sizeof(To) / 4> run;
  LACUNA_UNROLL
  for (size_t i = 0; i < sizeof(To) / 4; ++i) run.word[i] = words.word[index * sizeof(To) / 4 + i];
  return bits_as<To>(run);
}

template <Operands Kind, int Lanes, int Parts>
struct Lanes16x16 {
  static constexpr int lanes = Lanes;
  static constexpr int rows = 16;
  static constexpr int cols = 16;
  static constexpr int element_bytes = multiplied_bytes(Kind);
  static constexpr int lane_k = 2 * chunk_bytes / element_bytes;
  static constexpr int step = Parts * lane_k;
  static constexpr int sums = rows * cols / Lanes;
  static constexpr bool is_bf16 = Kind == Operands::bf16 || Kind == Operands::widened;

  using Sum = std::conditional_t<Kind == Operands::i8, int32_t, float>;
  using Sums = Vector<Sum, sums>;
  using B = Words<8>;

  struct A {
    Chunk values = {};
    uint32_t positions = first_two_positions;
  };

  LACUNA_DEVICE static int part_of(unsigned lane) { return lane / 16 % Parts; }
  LACUNA_DEVICE static int row_of(unsigned lane, int i) { return lane / 16 * sums + i; }
  LACUNA_DEVICE static int col_of(unsigned lane, int /*i*/) { return lane % 16; }

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& positions, int row, int k_step, unsigned lane) {
    using Bits = std::conditional_t<lane_k == 16, uint16_t, uint32_t>;
    const int run = k_step * Parts + part_of(lane);
    return {load_shared<Chunk>(values.at(row + lane % 16, run * chunk_bytes)),
            load_shared<Bits>(positions.at(row + lane % 16, run * sizeof(Bits)))};
  }

  template <class Tile>
  LACUNA_DEVICE static B read_b(const Tile& tile, int col, int k_step, unsigned lane) {
    const int first = 2 * (k_step * Parts + part_of(lane));
    return read_chunks(tile, col + lane % 16, first, first + 1);
  }

  template <class Tile>
  LACUNA_DEVICE static B read_chunks(const Tile& tile, int line, int first, int second) {
    const Chunk chunks[] = {load_shared<Chunk>(tile.at(line, first * chunk_bytes)),
                            load_shared<Chunk>(tile.at(line, second * chunk_bytes))};
    return bits_as<B>(chunks);
  }
};

// For chips with dense instructions only: a lane spreads its values to their positions once, as it reads them.
template <class Base>
struct Expanding : Base {
  struct A {
    Words<8> dense = {};
  };

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& positions, int row, int k_step, unsigned lane) {
    using Group = std::conditional_t<Base::element_bytes == 2, uint64_t, uint32_t>;
    constexpr int bits = 8 * Base::element_bytes;
    const typename Base::A sparse = Base::read_a(values, positions, row, k_step, lane);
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
struct Matrix;

// Calls the FP8 instruction for this pair of encodings.
#define LACUNA_FP8_CALL(prefix, suffix, ...)                                               \
  if constexpr (Kind == Operands::e4m3) sums = prefix##_fp8_fp8##suffix(__VA_ARGS__);      \
  if constexpr (Kind == Operands::e5m2) sums = prefix##_bf8_bf8##suffix(__VA_ARGS__);      \
  if constexpr (Kind == Operands::e4m3_e5m2) sums = prefix##_fp8_bf8##suffix(__VA_ARGS__); \
  if constexpr (Kind == Operands::e5m2_e4m3) sums = prefix##_bf8_fp8##suffix(__VA_ARGS__)

template <Operands Kind>
struct Matrix<Chip::gfx90a, Kind> : Expanding<Lanes16x16<Kind, 64, 4>> {
  static constexpr int calls = Matrix::step / 16;

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    if constexpr (Kind == Operands::f16) {
      using Halves = Vector<_Float16, 4>;
      sums = __builtin_amdgcn_mfma_f32_16x16x16f16(slice<Halves>(a.dense, call), slice<Halves>(b, call), sums, 0, 0, 0);
    } else if constexpr (Matrix::is_bf16) {
      using Shorts = Vector<short, 4>;
      sums = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(slice<Shorts>(a.dense, call), slice<Shorts>(b, call), sums, 0, 0,
                                                       0);
    } else {
      sums = __builtin_amdgcn_mfma_i32_16x16x16i8(slice<int>(a.dense, call), slice<int>(b, call), sums, 0, 0, 0);
    }
  }
};

template <Operands Kind>
struct Matrix<Chip::gfx942, Kind> : Lanes16x16<Kind, 64, 4> {
  static constexpr int calls = 2;

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    const auto positions = static_cast<int>(a.positions >> (call * Matrix::lane_k / 2));
    if constexpr (Kind == Operands::f16) {
      sums = __builtin_amdgcn_smfmac_f32_16x16x32_f16(slice<Vector<_Float16, 4>>(a.values, call),
                                                      slice<Vector<_Float16, 8>>(b, call), sums, positions, 0, 0);
    } else if constexpr (Matrix::is_bf16) {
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
struct Matrix<Chip::gfx950, Kind> : Lanes16x16<Kind, 64, 4> {
  static constexpr int calls = 1;

  // Here A and B do not agree: a lane's A is one run of K, but its B is two, half a step apart.
  template <class Tile>
  LACUNA_DEVICE static Words<8> read_b(const Tile& tile, int col, int k_step, unsigned lane) {
    const int first = 8 * k_step + Matrix::part_of(lane);
    return Matrix::read_chunks(tile, col + lane % 16, first, first + 4);
  }

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int /*call*/, const A& a, const Words<8>& b, Sums& sums) {
    const auto positions = static_cast<int>(a.positions);
    if constexpr (Kind == Operands::f16) {
      sums = __builtin_amdgcn_smfmac_f32_16x16x64_f16(bits_as<Vector<_Float16, 8>>(a.values),
                                                      bits_as<Vector<_Float16, 16>>(b), sums, positions, 0, 0);
    } else if constexpr (Matrix::is_bf16) {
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

// Both halves of the wave hold all of A and B, and they share the sums by alternate rows.
template <Operands Kind>
struct Matrix<Chip::gfx1100, Kind> : Expanding<Lanes16x16<Kind, 32, 1>> {
  static constexpr int calls = Matrix::step / 16;

  LACUNA_DEVICE static int row_of(unsigned lane, int i) { return 2 * i + lane / 16; }

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    if constexpr (Kind == Operands::f16) {
      using Halves = Vector<_Float16, 16>;
      sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(bits_as<Halves>(a.dense), bits_as<Halves>(b), sums);
    } else if constexpr (Matrix::is_bf16) {
      using Shorts = Vector<short, 16>;
      sums = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(bits_as<Shorts>(a.dense), bits_as<Shorts>(b), sums);
    } else {
      using Bytes = Vector<int, 4>;
      sums = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, slice<Bytes>(a.dense, call), true, slice<Bytes>(b, call),
                                                        sums, false);
    }
  }
};

template <Operands Kind>
struct Matrix<Chip::gfx12, Kind> : Lanes16x16<Kind, 32, 2> {
  static constexpr int calls = Matrix::step / 32;

  template <class A, class Sums>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Words<8>& b, Sums& sums) {
    const auto positions = static_cast<int>(a.positions >> (16 * call));
    if constexpr (Kind == Operands::f16) {
      sums = __builtin_amdgcn_swmmac_f32_16x16x32_f16_w32(bits_as<Vector<_Float16, 8>>(a.values),
                                                          bits_as<Vector<_Float16, 16>>(b), sums, positions);
    } else if constexpr (Matrix::is_bf16) {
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
