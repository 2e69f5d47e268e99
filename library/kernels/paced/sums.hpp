// A lane's finished sums, seen as the patches of D that they belong to.
#pragma once

#include "arch/hints.hpp"
#include "kernels/paced/layout.hpp"
#include "kernels/shared/recompute.hpp"

namespace lacuna::paced {

template <class C>
struct Sums {
  using L = Layout<C>;
  using Matrix = typename L::Matrix;
  using Accumulator = typename Matrix::Accumulator;
  using Accumulators = typename Matrix::Accumulators;

  // For each wave, where its lanes trade columns.
  using Regrouping = SharedTile<C::lanes, L::across * chunk_bytes>;

  Accumulators acc[L::down][L::across] = {};

  [[nodiscard]] LACUNA_DEVICE Accumulator at(int band, int row, int col) const {
    return arch::fresh_copy(acc[band * L::band_down + row / Matrix::per_lane][col][row % Matrix::per_lane]);
  }

  // A run is a column of a patch if D is Transposed, and else a row. They are numbered through the bands.
  template <bool Transposed>
  static constexpr int runs = L::bands * (Transposed ? L::across : patch_rows);

  template <bool Transposed>
  LACUNA_DEVICE void read_run(int run, Accumulator (&values)[run_length]) const {
    LACUNA_UNROLL
    for (int i = 0; i < run_length; ++i) {
      if constexpr (Transposed) {
        values[i] = at(run / L::across, i, run % L::across);
      } else {
        values[i] = i < L::across ? at(run / patch_rows, run % patch_rows, i) : 0;
      }
    }
  }

  // Registers cannot be indexed, so in a rolled loop this branches to the run's number.
  template <bool Transposed, unsigned First = 0, unsigned End = runs<Transposed>>
  LACUNA_DEVICE void pick_run(unsigned run, Accumulator (&values)[run_length]) const {
    if constexpr (End - First > 1) {
      constexpr unsigned middle = (First + End) / 2;
      run < middle ? pick_run<Transposed, First, middle>(run, values) : pick_run<Transposed, middle, End>(run, values);
    } else {
      read_run<Transposed>(First, values);
    }
  }

  // A total that overflows only sends the wave the slow way.
  [[nodiscard]] LACUNA_DEVICE bool are_finite() const {
    if constexpr (std::is_integral_v<Accumulator>) {
      return true;
    } else {
      arch::Vector<float, 2> totals = {};
      LACUNA_UNROLL
      for (int n = 0; n < L::bands * patch_rows * L::across; n += 2) {
        const int row = n / L::across;
        const auto at_col = [&](int col) { return at(row / patch_rows, row % patch_rows, col % L::across); };
        totals += arch::Vector<float, 2>{at_col(n), at_col(n + 1)};
      }
      return is_finite(totals.x + totals.y);
    }
  }

  // From one column of each matrix instruction to neighbouring columns.
  LACUNA_DEVICE void regroup_columns(const Regrouping& tile, unsigned lane) {
    LACUNA_UNROLL
    for (auto& row : acc) {
      LACUNA_UNROLL
      for (int j = 0; j < L::across; ++j) {
        const unsigned col = j * 16 + lane % 16;
        arch::store_shared(tile.at(lane / 16 * 16 + col / L::across, col % L::across * chunk_bytes), row[j]);
      }
      arch::wave_barrier();
      LACUNA_UNROLL
      for (int j = 0; j < L::across; ++j) row[j] = arch::load_shared<Accumulators>(tile.at(lane, j * chunk_bytes));
      arch::wave_barrier();
    }
  }
};

}  // namespace lacuna::paced
