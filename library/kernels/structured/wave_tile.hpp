// One wave's share of a block's tile: its sums, and the matrix instructions that add a stage to them.
#pragma once

#include "kernels/shared/tile_store.hpp"
#include "kernels/structured/stage.hpp"

namespace lacuna {

template <class C>
class WaveTile {
  using Matrix = arch::Matrix<C::chip, C::operands>;
  static constexpr int down = C::m / (C::waves_m * Matrix::rows);
  static constexpr int across = C::n / (C::waves_n * Matrix::cols);
  static constexpr int steps = C::k / (C::waves_k * Matrix::step);
  static constexpr int early = across / 2;
  static_assert(down > 0 && across > 0 && steps > 0);

 public:
  // Operands of a stage's last instructions, which are put off to run beside the stores of the next stage.
  struct Rest {
    typename Matrix::A a[down];
    typename Matrix::B b[across - early] = {};
  };

  LACUNA_DEVICE void multiply(unsigned thread, const Stage<C>& stage) { finish(begin(thread, stage)); }

  // Reads all that the wave needs of the stage, and multiplies most of it.
  LACUNA_DEVICE Rest begin(unsigned thread, const Stage<C>& stage) {
    const Seat seat(thread);
    Rest rest;
    LACUNA_UNROLL
    for (int step = 0; step < steps; ++step) {
      const int k_step = step * C::waves_k + seat.k();
      LACUNA_UNROLL
      for (int i = 0; i < down; ++i)
        rest.a[i] = Matrix::read_a(stage.values, stage.positions, seat.row(i), k_step, seat.lane);
      LACUNA_UNROLL
      for (int j = 0; j < across; ++j) {
        const typename Matrix::B b = read_b(stage, seat, j, k_step);
        if (step + 1 < steps || j < early) {
          multiply_column(rest.a, b, j);
        } else {
          rest.b[j - early] = b;
        }
      }
    }
    return rest;
  }

  LACUNA_DEVICE void finish(const Rest& rest) {
    LACUNA_UNROLL
    for (int j = early; j < across; ++j) multiply_column(rest.a, rest.b[j - early], j);
  }

  // memory is the stages', and must be free.
  LACUNA_DEVICE void store(const TiledArguments& arguments, const Work& work, std::byte* memory) const {
    using Store =
        TileStore<typename Matrix::Sum, C::stored == 1, C::threads, C::m, C::n, C::slab_rows, C::n, C::waves_k>;
    constexpr int slab_down = down / Store::slabs;
    const TilePlace place{work.item,  int64_t{work.tile_row} * C::m, int64_t{work.tile_col} * C::n, work.tile,
                          work.split, arguments.schedule.splits()};
    const auto dump = [&](int slab, auto put) {
      const Seat seat(arch::fresh_thread_index());
      LACUNA_UNROLL
      for (int i = 0; i < slab_down; ++i) {
        LACUNA_UNROLL
        for (int j = 0; j < across; ++j) {
          LACUNA_UNROLL
          for (int s = 0; s < Matrix::sums; ++s) {
            put(seat.k(), seat.row(i) + Matrix::row_of(seat.lane, s), seat.col(j) + Matrix::col_of(seat.lane, s),
                sums_[slab * slab_down + i][j][s]);
          }
        }
      }
    };
    Store(place, memory).store(arguments, dump, [] { __syncthreads(); });
  }

 private:
  // Where a thread's part of the tile is.
  struct Seat {
    unsigned lane;
    unsigned wave;

    LACUNA_DEVICE explicit Seat(unsigned thread) : lane(thread % Matrix::lanes), wave(thread / Matrix::lanes) {}

    [[nodiscard]] LACUNA_DEVICE int k() const { return wave / (C::waves_m * C::waves_n) % C::waves_k; }
    // The waves' rows interleave, so that every wave has a part in each slab of the epilogue.
    [[nodiscard]] LACUNA_DEVICE int row(int i) const { return (i * C::waves_m + wave % C::waves_m) * Matrix::rows; }
    [[nodiscard]] LACUNA_DEVICE int col(int j) const {
      return (wave / C::waves_m % C::waves_n * across + j) * Matrix::cols;
    }
  };

  LACUNA_DEVICE static typename Matrix::B read_b(const Stage<C>& stage, Seat seat, int j, int k_step) {
    if constexpr (Stage<C>::transposes_on_read) {
      return Matrix::read_b_transposed(stage.b, seat.col(j), k_step, seat.lane);
    } else {
      return Matrix::read_b(stage.b, seat.col(j), k_step, seat.lane);
    }
  }

  LACUNA_DEVICE void multiply_column(const typename Matrix::A (&a)[down], const typename Matrix::B& b, int j) {
    LACUNA_UNROLL
    for (int call = 0; call < Matrix::calls; ++call) {
      LACUNA_UNROLL
      for (int i = 0; i < down; ++i) Matrix::multiply(call, a[i], b, sums_[i][j]);
    }
  }

  typename Matrix::Sums sums_[down][across] = {};
};

}  // namespace lacuna
