// What AMD's instructions for 8 and 16 bits share. Each makes 16 x 16 sums.
//
// Lane 16 p + r works on row r of A and column r of B, in part p of the step's K. Which k a register stands for is free
// as long as A and B agree, so each lane takes a contiguous run, whatever the instruction's own order: two chunks of a
// dense operand, or one of 2:4 values. Where a call takes less than that, a step is several calls.
#pragma once

#include <type_traits>

#include "arch/device.hpp"
#include "arch/operands.hpp"
#include "arch/positions.hpp"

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
  static constexpr int per_lane = rows * cols / Lanes;
  static constexpr bool is_bf16 = Kind == Operands::bf16 || Kind == Operands::widened;

  using Accumulator = std::conditional_t<Kind == Operands::i8, int32_t, float>;
  using Accumulators = Vector<Accumulator, per_lane>;
  using B = Words<8>;

  LACUNA_DEVICE static int part_of(unsigned lane) { return lane / 16 % Parts; }
  LACUNA_DEVICE static int row_of(unsigned lane, int i) { return lane / 16 * per_lane + i; }
  LACUNA_DEVICE static int col_of(unsigned lane, int /*i*/) { return lane % 16; }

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

// A chip's file specialises these. Of the FP8 pairs, the dense traits take e4m3 alone.
template <Chip Target, Operands Kind>
struct DenseCores;

// Without a sparse instruction, a lane spreads its values to their positions once, as it reads them.
template <Chip Target, Operands Kind>
struct SparseCores : DenseCores<Target, Kind> {
  using Dense = DenseCores<Target, Kind>;

  template <class Values, class Positions>
  LACUNA_DEVICE static typename Dense::A read_a(const Values& values, const Positions& positions, int row, int k_step,
                                                unsigned lane) {
    using Sparse = Sparse16x16<Kind, Dense::lanes, Dense::step / Dense::lane_k>;
    const typename Sparse::A sparse = Sparse::read_a(values, positions, row, k_step, lane);
    return {expand_groups<Dense::element_bytes>(sparse.values, sparse.positions)};
  }
};

#define LACUNA_MFMA(name, ...) \
  acc = __builtin_amdgcn_mfma_##name(slice<__VA_ARGS__>(a.dense, call), slice<__VA_ARGS__>(b, call), acc, 0, 0, 0)
#define LACUNA_WMMA(name, ...) \
  acc = __builtin_amdgcn_wmma_##name(slice<__VA_ARGS__>(a.dense, call), slice<__VA_ARGS__>(b, call), acc)
#define LACUNA_SIGNED_WMMA(name, ...)                                                                                 \
  acc = __builtin_amdgcn_wmma_##name(true, slice<__VA_ARGS__>(a.dense, call), true, slice<__VA_ARGS__>(b, call), acc, \
                                     false)

// Calls the FP8 instruction for this pair of encodings.
#define LACUNA_FP8_CALL(prefix, suffix, ...)                                              \
  if constexpr (Kind == Operands::e4m3) acc = prefix##_fp8_fp8##suffix(__VA_ARGS__);      \
  if constexpr (Kind == Operands::e5m2) acc = prefix##_bf8_bf8##suffix(__VA_ARGS__);      \
  if constexpr (Kind == Operands::e4m3_e5m2) acc = prefix##_fp8_bf8##suffix(__VA_ARGS__); \
  if constexpr (Kind == Operands::e5m2_e4m3) acc = prefix##_bf8_fp8##suffix(__VA_ARGS__)

}  // namespace lacuna::arch
