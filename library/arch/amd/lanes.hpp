// What AMD's instructions for 8 and 16 bits share. Each makes 16 x 16 sums.
//
// Lane 16 p + r works on row r of A and column r of B, in part p of the step's K. Which k a register stands for is free
// as long as A and B agree, so each lane takes a contiguous run, whatever the instruction's own order: two chunks of a
// dense operand, or one of 2:4 values. Where a call takes less than that, a step is several calls.
#pragma once

#include <type_traits>

#include "arch/device.hpp"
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

  LACUNA_DEVICE static int part_of(unsigned lane) { return lane / 16 % Parts; }
  LACUNA_DEVICE static int row_of(unsigned lane, int i) { return lane / 16 * sums + i; }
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

}  // namespace lacuna::arch
