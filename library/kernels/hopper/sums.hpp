// A warpgroup's sums as wgmma holds them, in bands of 64 rows, and what every loop around that instruction does.
#pragma once

#include "arch/matrix.hpp"
#include "arch/nvidia/wgmma.hpp"
#include "kernels/shared/output.hpp"

namespace lacuna::hopper {

// Of a warpgroup's part of a tile.
struct Corner {
  int item;
  int row;
  int col;
};

template <class C, int Bands>
class Sums {
 public:
  static constexpr int bands = Bands;
  static constexpr int step_bytes = C::is_2_4 ? 64 : 32;  // of a column of B, for one instruction
  // The FP8 instruction keeps only about 14 bits of a sum, so each 128 of K are summed apart and added in f32.
  static constexpr bool promotes = C::multiplied == 1 && C::operands != Operands::i8;
  using Accumulator = std::conditional_t<C::operands == Operands::i8, int32_t, float>;
  using Band = uint32_t[C::n / 2];

  LACUNA_DEVICE Sums() { pin(); }

  // Sum i of a band is in row row_of(i) and column col_of(i).
  [[nodiscard]] LACUNA_DEVICE Accumulator sum(int band, int i) const { return bits_as<Accumulator>(acc_[band][i]); }
  LACUNA_DEVICE void set(int band, int i, Accumulator value) { acc_[band][i] = bits_as<uint32_t>(value); }
  LACUNA_DEVICE static int row_of(unsigned thread, int i) {
    return thread / 32 % 4 * 16 + thread % 32 / 4 + i / 2 % 2 * 8;
  }
  LACUNA_DEVICE static int col_of(unsigned thread, int i) { return i / 4 * 8 + thread % 4 * 2 + i % 2; }

  // Calls issue(Band&, band, step, adds) for so many steps, which are 128 of K at most in FP8. In the other types, the
  // instructions are still running afterwards.
  template <int Steps, class Issue>
  LACUNA_DEVICE void add_steps(Issue issue) {
    if constexpr (promotes) {
      static_assert(Steps * step_bytes <= 128);
      LACUNA_UNROLL
      for (int band = 0; band < bands; ++band) {
        arch::begin_multiplies();
        LACUNA_UNROLL
        for (int step = 0; step < Steps; ++step) issue(partial_, band, step, step > 0);
        arch::end_multiplies();
        arch::wait_until_multiplying<0>();
        arch::pin(partial_);
        LACUNA_UNROLL
        for (int i = 0; i < C::n / 2; ++i) set(band, i, sum(band, i) + bits_as<float>(partial_[i]));
        arch::pin(acc_[band]);
      }
    } else {
      arch::begin_multiplies();
      LACUNA_UNROLL
      for (int step = 0; step < Steps; ++step) {
        LACUNA_UNROLL
        for (int band = 0; band < bands; ++band) issue(acc_[band], band, step, true);
      }
      arch::end_multiplies();
    }
  }

  // The sums may be read once this has followed the wait for the last instruction.
  LACUNA_DEVICE void pin() {
    LACUNA_UNROLL
    for (int band = 0; band < bands; ++band) arch::pin(acc_[band]);
  }

  // Straight from the registers, where four neighbouring lanes hold a whole sector of a row, and eight of a column.
  // It leaves out the rows and the columns from these ends on.
  LACUNA_DEVICE void store_int32(const Output& output, const Corner& corner, int end_row, int end_col) const {
    const unsigned thread = arch::fresh_thread_index();
    const View d = output.transposed ? transposed(output.d) : output.d;
    const int first_col = corner.col + col_of(thread, 0);
    const int cols = end_col - first_col;
    const bool takes_pairs = output.wide && !output.transposed && output.line_length % 2 == 0;
    LACUNA_UNROLL
    for (int own_row = 0; own_row < 2 * bands; ++own_row) {
      const int row = corner.row + own_row / 2 * 64 + row_of(thread, own_row % 2 * 2);
      if (row >= end_row) continue;
      auto* to = reinterpret_cast<uint32_t*>(d.data) + d.index(corner.item, row, first_col);
      const auto word = [&](int col) { return acc_[own_row / 2][col / 8 * 4 + own_row % 2 * 2 + col % 2]; };
      if (takes_pairs) {
        LACUNA_UNROLL
        for (int col = 0; col < C::n; col += 8) {
          if (col < cols)
            arch::store_global(reinterpret_cast<std::byte*>(to + col), Words<2>{word(col), word(col + 1)});
        }
      } else {
        LACUNA_UNROLL
        for (int col = 0; col < C::n; col += 8, to += 8 * d.col_stride) {
          if (col < cols) to[0] = word(col);
          if (col + 1 < cols) to[d.col_stride] = word(col + 1);
        }
      }
    }
  }

 protected:
  // Zeroed rather than overwritten by the first instruction, or they would count as alive all through the epilogue.
  Band acc_[bands] = {};
  uint32_t partial_[promotes ? C::n / 2 : 1];
};

// A lane's positions for 128 of K. They lie in a chunk of its first row, and in one that is `to_second_row` further.
template <class C>
LACUNA_DEVICE void read_positions(const std::byte* chunk, unsigned to_second_row, uint32_t (&positions)[2]) {
  const unsigned lane = threadIdx.x % 32;
  if constexpr (C::multiplied == 2) {
    // Of each four lanes, two serve the first 64 of K and two the second.
    const auto upper = arch::load_shared<Words<2>>(chunk + lane % 4 / 2 * 8);
    const auto lower = arch::load_shared<Words<2>>(chunk + lane % 4 / 2 * 8 + to_second_row);
    LACUNA_UNROLL
    for (int i = 0; i < 2; ++i)
      positions[i] = arch::ascending(arch::pair_positions(upper.word[i], lower.word[i], lane));
  } else {
    LACUNA_UNROLL
    for (int i = 0; i < 2; ++i) {
      positions[i] =
          arch::ascending(arch::load_shared<uint32_t>(chunk + lane % 2 * to_second_row + lane % 4 / 2 * 4 + 8 * i));
    }
  }
  arch::pin(positions);
}

}  // namespace lacuna::hopper
