// A lane's pieces of A and of B: where they lie, and how they become the operands of the matrix instruction.
//
// Each class points to the lane's first piece of a slice, from whose start K has k_left. fetch loads the slice that is
// `ahead` further, with one of the loaders of loaders.hpp.
#pragma once

#include <type_traits>

#include "kernels/stream/loaders.hpp"
#include "kernels/stream/share.hpp"

namespace lacuna::stream {

template <class C>
class SparseA {
  using Shape = WaveShape<C>;
  using Slicing = typename Shape::Slicing;
  static constexpr int run_k = Shape::run_k;
  static constexpr int position_bytes = Slicing::position_runs * run_k / 8;

 public:
  struct Slice {
    Chunk values[Shape::down][Slicing::rows][Slicing::runs];
    WordsFor<position_bytes> positions[Shape::down][Slicing::rows][Slicing::position_loads];

    LACUNA_DEVICE void operands(int i, unsigned lane, typename Shape::Cores::A (&a)[Slicing::steps]) const {
      Slicing::a_operands(values[i], positions[i], lane, a);
    }
  };

  LACUNA_DEVICE SparseA(const Inputs& inputs, const Share<C>& share, unsigned k)
      : values_stride_(inputs.values.stride),
        positions_stride_(inputs.positions.stride),
        values_k_(Slicing::first_run(share.lane) * run_k),
        positions_k_(Slicing::first_position_run(share.lane) * run_k) {
    const int row = share.row + Slicing::line_of(share.lane);
    values_ = opaque(inputs.values.at(share.item, row, (k + values_k_) / 2 * C::a_element));
    positions_ = opaque(inputs.positions.at(share.item, row, (k + positions_k_) / 8));
    rows_left_ = inputs.m - row;
  }

  [[nodiscard]] LACUNA_DEVICE const std::byte* address() const { return values_; }

  LACUNA_DEVICE void advance(int k) {
    values_ = opaque(values_ + k / 2 * C::a_element);
    positions_ = opaque(positions_ + k / 8);
  }

  template <class Loader>
  LACUNA_DEVICE void fetch(Slice& slice, int ahead, int k_left, Loader& loader) const {
    LACUNA_UNROLL
    for (int line = 0; line < Shape::down * Slicing::rows; ++line) {
      const int i = line / Slicing::rows;
      const int r = line % Slicing::rows;
      const int row = i * Shape::Cores::rows + Slicing::row_offset(r);
      const bool has_row = row < rows_left_;
      LACUNA_UNROLL
      for (int run = 0; run < Slicing::runs; ++run) {
        const int k = ahead + Slicing::run_offset(run) * run_k;
        int left = k_left - values_k_;
        slice.values[i][r][run] =
            loader.template load<chunk_bytes>(values_ + row * values_stride_ + k / 2 * C::a_element,
                                              has_row & (k < left), (left - k + 3) / 4 * 2 * C::a_element);
        if (run >= Slicing::position_loads) continue;
        left = k_left - positions_k_;
        slice.positions[i][r][run] = loader.template load<position_bytes>(positions_ + row * positions_stride_ + k / 8,
                                                                          has_row & (k < left), (left - k + 7) / 8);
      }
    }
  }

 private:
  const std::byte* values_;
  const std::byte* positions_;
  int64_t values_stride_;
  int64_t positions_stride_;
  int values_k_;
  int positions_k_;
  int rows_left_;
};

// A lane's columns are neighbours. Along K it loads chunks of each. Along N it loads them together, row by row, and
// pairs two rows' elements into a word of the operand.
template <class C>
class DenseB {
  using Shape = WaveShape<C>;
  using Slicing = typename Shape::Slicing;
  using Operand = typename Shape::Cores::B;
  static constexpr int across = Shape::across;
  static constexpr int chunk_k = chunk_bytes / C::b_element;
  static constexpr int step_rows = sizeof(Operand) / C::b_element;
  static_assert(C::b_along_k || (C::b_element == 2 && across % 2 == 0));

  struct Columns {
    Chunk chunks[across][Slicing::chunks];

    LACUNA_DEVICE void operands(int j, unsigned lane, Operand (&b)[Slicing::steps]) const {
      Slicing::b_operands(chunks[j], lane, b);
    }
  };

  struct Rows {
    WordsFor<2 * across> rows[Slicing::steps][step_rows];

    LACUNA_DEVICE void operands(int j, unsigned /*lane*/, Operand (&b)[Slicing::steps]) const {
      LACUNA_UNROLL
      for (int step = 0; step < Slicing::steps; ++step) {
        LACUNA_UNROLL
        for (int i = 0; i < step_rows; i += 2) {
          b[step].word[i / 2] = column_pair(rows[step][i], rows[step][i + 1], j);
        }
      }
    }
  };

 public:
  using Slice = std::conditional_t<C::b_along_k, Columns, Rows>;

  LACUNA_DEVICE DenseB(const Inputs& inputs, const Share<C>& share, int k)
      : stride_(inputs.b.stride),
        first_k_(C::b_along_k ? Slicing::first_chunk(share.lane) * chunk_k : 2 * Slicing::first_word(share.lane)) {
    const int col = share.col + Slicing::line_of(share.lane) * across;
    first_ = opaque(C::b_along_k ? inputs.b.at(share.item, col, (k + first_k_) * C::b_element)
                                 : inputs.b.at(share.item, k + first_k_, col * C::b_element));
    cols_left_ = inputs.n - col;
  }

  [[nodiscard]] LACUNA_DEVICE const std::byte* address() const { return first_; }

  LACUNA_DEVICE void advance(int k) { first_ = opaque(first_ + k * (C::b_along_k ? C::b_element : stride_)); }

  template <class Loader>
  LACUNA_DEVICE void fetch(Columns& slice, int ahead, int k_left, Loader& loader) const {
    const int left = k_left - first_k_;
    LACUNA_UNROLL
    for (int j = 0; j < across; ++j) {
      LACUNA_UNROLL
      for (int i = 0; i < Slicing::chunks; ++i) {
        const int k = ahead + Slicing::chunk_offset(i) * chunk_k;
        slice.chunks[j][i] = loader.template load<chunk_bytes>(
            first_ + j * stride_ + k * C::b_element, (j < cols_left_) & (k < left), (left - k) * C::b_element);
      }
    }
  }

  template <class Loader>
  LACUNA_DEVICE void fetch(Rows& slice, int ahead, int k_left, Loader& loader) const {
    const int left = cols_left_ > 0 ? k_left - first_k_ : 0;
    const std::byte* row = first_ + ahead * stride_;
    int previous = 0;
    LACUNA_UNROLL
    for (int step = 0; step < Slicing::steps; ++step) {
      LACUNA_UNROLL
      for (int i = 0; i < step_rows; ++i) {
        const int k = 2 * Slicing::word_offset(step, i / 2) + i % 2;
        row += (k - previous) * stride_;
        previous = k;
        // Where runs are whole, the rows of one share a comparison.
        const int compared = Loader::minds_edges ? k : k / Shape::run_k * Shape::run_k;
        slice.rows[step][i] = loader.template load<2 * across>(row, ahead + compared < left, cols_left_ * C::b_element);
      }
    }
  }

 private:
  const std::byte* first_;
  int64_t stride_;
  int first_k_;
  int cols_left_;
};

}  // namespace lacuna::stream
