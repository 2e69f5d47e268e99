// One wave's share of a block's tile: its accumulators, and the matrix instructions that add a stage to them.
#pragma once

#include "arch/hints.hpp"
#include "arch/matrix.hpp"
#include "kernels/shared/scheduler.hpp"
#include "kernels/shared/stage.hpp"
#include "kernels/shared/tile_store.hpp"

namespace lacuna {

template <class C>
class WaveTile {
  using Matrix = arch::Matrix<C::chip, C::operands, C::route>;
  static constexpr int down = C::m / (C::waves_m * Matrix::rows);
  static constexpr int across = C::n / (C::waves_n * Matrix::cols);
  static constexpr int steps = C::k / (C::waves_k * Matrix::step);
  static_assert(down > 0 && across > 0 && steps > 0);

  // A step's instructions are numbered column by column. Of a stage's last step, only the early ones run at once.
  static constexpr int per_column = down * Matrix::calls;
  static constexpr int per_step = across * per_column;
  static constexpr int early = across / 2 * per_column;

  // Where lanes repeat each other's operands, the reads of a whole stage do not fit the registers, but clang tries.
  static constexpr bool reads_step_by_step = requires { Matrix::repeats_operands; };

 public:
  // Operands of a stage's last instructions, which are put off to run beside the stores of the next stage. The
  // first stage has none, so both begin as zeros: a stray NaN in either would reach the sums.
  struct Rest {
    typename Matrix::A a[down] = {};
    typename Matrix::B b[across] = {};
  };

  LACUNA_DEVICE void multiply(unsigned thread, const Stage<C>& stage) { finish(begin(thread, stage)); }

  // Reads all that the wave needs of the stage, and multiplies most of it.
  LACUNA_DEVICE Rest begin(unsigned thread, const Stage<C>& stage) {
    const LaneCoordinates coords(thread);
    Rest rest;
    LACUNA_UNROLL
    for (int step = 0; step < steps; ++step) {
      if (reads_step_by_step && step > 0) arch::keep_order();
      const int k_step = step * C::waves_k + coords.k();
      LACUNA_UNROLL
      for (int i = 0; i < down; ++i) rest.a[i] = read_a(stage, coords, i, k_step);
      LACUNA_UNROLL
      for (int j = 0; j < across; ++j) {
        rest.b[j] = read_b(stage, coords, j, k_step);
        if (step + 1 < steps || j * per_column < early) multiply_range(rest, j * per_column, (j + 1) * per_column);
      }
    }
    return rest;
  }

  LACUNA_DEVICE void finish(const Rest& rest) { multiply_range(rest, early, per_step); }

  // memory is the stages', and must be free.
  template <class Arguments>
  LACUNA_DEVICE void store(const Arguments& arguments, const Work& work, std::byte* memory,
                           bool has_bad_index = false) {
    using Store = TileStore<typename Matrix::Accumulator, C::b_element == 1, C::threads, C::m, C::n, slab_rows(C::spec),
                            C::n, C::waves_k>;
    constexpr int slab_down = down / Store::slabs;
    const TilePlace place{work.item,
                          int64_t{work.tile_row} * C::m,
                          int64_t{work.tile_col} * C::n,
                          work.tile,
                          work.split,
                          arguments.schedule.splits(),
                          has_bad_index};
    const auto dump = [&](int slab, auto put) {
      const LaneCoordinates coords(arch::fresh_thread_index());
      LACUNA_UNROLL
      for (int i = 0; i < slab_down; ++i) {
        LACUNA_UNROLL
        for (int j = 0; j < across; ++j) {
          LACUNA_UNROLL
          for (int s = 0; s < Matrix::per_lane; ++s) {
            put(coords.k(), coords.row(i) + Matrix::row_of(coords.lane, s),
                coords.col(j) + Matrix::col_of(coords.lane, s), acc_[slab * slab_down + i][j][s]);
          }
        }
      }
    };
    Store(place, memory).store(arguments, dump, [] { arch::lds_barrier(); });
  }

 private:
  // Where a thread's part of the tile is.
  struct LaneCoordinates {
    unsigned lane;
    unsigned wave;

    LACUNA_DEVICE explicit LaneCoordinates(unsigned thread)
        : lane(thread % Matrix::lanes), wave(thread / Matrix::lanes) {}

    [[nodiscard]] LACUNA_DEVICE int k() const { return wave / (C::waves_m * C::waves_n) % C::waves_k; }
    // The waves' rows interleave, so that every wave has a part in each slab of the epilogue.
    [[nodiscard]] LACUNA_DEVICE int row(int i) const { return (i * C::waves_m + wave % C::waves_m) * Matrix::rows; }
    [[nodiscard]] LACUNA_DEVICE int col(int j) const {
      return (wave / C::waves_m % C::waves_n * across + j) * Matrix::cols;
    }
  };

  LACUNA_DEVICE static typename Matrix::A read_a(const Stage<C>& stage, LaneCoordinates coords, int i, int k_step) {
    if constexpr (Stage<C>::Values::transposes_on_read) {
      return Matrix::read_a_transposed(stage.values, coords.row(i), k_step, coords.lane);
    } else {
      const int rows = i * C::waves_m * Matrix::rows;
      const int skipped = rows / stage.values.period * stage.values.period;
      return Matrix::read_a(stage.values.from(skipped), stage.positions.from(skipped), coords.row(0) + (rows - skipped),
                            k_step, coords.lane);
    }
  }

  LACUNA_DEVICE static typename Matrix::B read_b(const Stage<C>& stage, LaneCoordinates coords, int j, int k_step) {
    if constexpr (Stage<C>::B::transposes_on_read) {
      return Matrix::read_b_transposed(stage.b, coords.col(j), k_step, coords.lane);
    } else {
      const int skipped = j * Matrix::cols / stage.b.period * stage.b.period;
      return Matrix::read_b(stage.b.from(skipped), coords.col(j) - skipped, k_step, coords.lane);
    }
  }

  LACUNA_DEVICE void multiply_range(const Rest& rest, int first, int end) {
    LACUNA_UNROLL
    for (int n = first; n < end; ++n) {
      const int i = n % down;
      const int j = n / per_column;
      Matrix::multiply(n / down % Matrix::calls, rest.a[i], rest.b[j], acc_[i][j]);
    }
  }

  typename Matrix::Accumulators acc_[down][across] = {};
};

}  // namespace lacuna
