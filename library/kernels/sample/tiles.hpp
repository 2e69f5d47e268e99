// SDDMM by dense tiles. For 2:4, a tile has neighbouring columns of B, and half of its sums are kept. For blocked-ELL,
// it lies within a row of blocks, and gathers the columns that its slots name.
#pragma once

#include "arch/matrix.hpp"
#include "kernels/sample/arguments.hpp"
#include "kernels/sample/tile_copy.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::sample {

struct TileArguments : Arguments {
  Schedule schedule;
  Divisor band_tiles;
  int64_t band_rows;
};

// The sums leave through a slab, which takes the stage's place, so many rows at a time.
inline constexpr int slab_height = tile_rows / 2;

struct TileMemory {
  Chunk stage[(tile_rows + tile_cols) * stage_line_bytes / chunk_bytes];
  int64_t columns[tile_cols];  // of B
  uint8_t positions[tile_rows][tile_cols / 8];

  [[nodiscard]] LACUNA_DEVICE std::byte* bytes() { return reinterpret_cast<std::byte*>(stage); }
  [[nodiscard]] LACUNA_DEVICE std::byte* in_slab(int row, int col) {
    static_assert(slab_words(slab_height, tile_cols) * sizeof(float) <= sizeof stage);
    return bytes() + (row * (tile_cols + slab_padding) + col) * sizeof(float);
  }
};

// Where a block's tile lies, and what the pattern has there.
class TilePattern {
 public:
  LACUNA_DEVICE TilePattern(const TileArguments& parameter, TileMemory& memory, uint32_t index)
      : parameter_(&parameter), memory_(&memory) {
    const Work work = parameter.schedule[index];
    uint32_t band = work.tile_row;
    const int64_t above = int64_t{parameter.band_tiles.divide(band)} * tile_rows;
    item_ = work.item;
    tile_col_ = work.tile_col;
    first_row_ = band * parameter.band_rows + above;
    rows_ = at_most(std::max<int64_t>(std::min(parameter.band_rows - above, parameter.m - first_row_), 0), tile_rows);
  }

  [[nodiscard]] LACUNA_DEVICE const TileArguments& arguments() const { return arch::fresh_arguments(*parameter_); }
  [[nodiscard]] LACUNA_DEVICE uint32_t item() const { return item_; }
  [[nodiscard]] LACUNA_DEVICE int rows() const { return rows_; }

  // A line that the tile lacks repeats the factor's first, and its sums are not used.
  [[nodiscard]] LACUNA_DEVICE auto row_of_a() const {
    return [*this](int line) { return line < rows_ ? first_row_ + line : 0; };
  }
  [[nodiscard]] LACUNA_DEVICE auto column_of_b() const {
    return [memory = memory_](int line) { return std::max<int64_t>(memory->columns[line], 0); };
  }

  LACUNA_DEVICE void read() const {
    const TileArguments& all = arguments();
    const unsigned thread = arch::fresh_thread_index();
    const int64_t col = int64_t{tile_col_} * tile_cols + thread % tile_cols;
    int64_t column = padding;
    if (is_2_4()) {
      if (col < all.pattern.k) column = col;
      read_positions();
    } else if (col < row_length()) {
      column = all.column_at(item_, first_row_, col);
      if (column == bad_column) report_bad_row(all.bad_row, item_, first_row_);
    }
    if (thread < tile_cols) memory_->columns[thread] = column;
  }

  // The slab holds the sums of the tile's rows from this one on.
  LACUNA_DEVICE void store_slab(int top) const {
    const unsigned thread = arch::fresh_thread_index();
    const int places = is_2_4() ? tile_cols / 2 : tile_cols;
    const int own = thread & (places - 1);
    const int64_t place = int64_t{tile_col_} * places + own;
    if (place >= row_length()) return;
    const int step = is_2_4() ? 2 * team_threads / tile_cols : team_threads / tile_cols;
    LACUNA_ROLLED
    for (int row = top + thread * step / team_threads; row < std::min(top + slab_height, rows_); row += step) {
      const int col = is_2_4() ? own / 2 * 4 + (memory_->positions[row][own / 4] >> (own % 4 * 2) & 3) : own;
      store_value(arguments().output, item_, first_row_ + row, place, memory_->columns[col],
                  arch::load_shared<float>(memory_->in_slab(row - top, col)));
    }
  }

 private:
  [[nodiscard]] LACUNA_DEVICE bool is_2_4() const { return arguments().pattern.positions.data != nullptr; }
  [[nodiscard]] LACUNA_DEVICE int64_t row_length() const {
    const SparseRows& a = arguments().pattern.a;
    return a.width * a.block_size;
  }

  LACUNA_DEVICE void read_positions() const {
    constexpr int across = tile_cols / 8;
    constexpr int down = team_threads / across;
    const StoredEntries& pattern = arguments().pattern;
    const unsigned thread = arch::fresh_thread_index();
    const int64_t byte = std::min<int64_t>(int64_t{tile_col_} * across + thread % across, (pattern.k - 1) / 8);
    uint8_t bytes[tile_rows / down];
    LACUNA_UNROLL
    for (int i = 0; i < tile_rows / down; ++i) {
      const int64_t row = row_of_a()(i * down + thread / across);
      bytes[i] = element<uint8_t>(pattern.positions, pattern.positions.index(item_, row, byte));
    }
    LACUNA_UNROLL
    for (int i = 0; i < tile_rows / down; ++i)
      memory_->positions[i * down + thread / across][thread % across] = bytes[i];
  }

  const TileArguments* parameter_;
  TileMemory* memory_;
  uint32_t item_;
  uint32_t tile_col_;
  int64_t first_row_;
  int rows_;
};

// A wave's part of the tile. Two waves share the rows, and take turns at them, so that each has a part in each slab.
template <class Matrix, class Code>
class TileSums {
  static constexpr int waves_across = team_threads / Matrix::lanes / 2;
  static constexpr int down = tile_rows / (2 * Matrix::rows);
  static constexpr int across = tile_cols / (waves_across * Matrix::cols);
  static constexpr int steps = stage_line_bytes / sizeof(Code) / Matrix::step;
  static constexpr int unrolled_steps = Matrix::rows == 16 && steps <= 2 ? steps : 1;

 public:
  template <class TileOfA, class TileOfB>
  LACUNA_DEVICE void multiply(const TileOfA& of_a, const TileOfB& of_b) {
    const unsigned thread = arch::fresh_thread_index();
    const unsigned lane = thread % Matrix::lanes;
    LACUNA_ROLLED
    for (int first = 0; first < steps; first += unrolled_steps) {
      LACUNA_UNROLL
      for (int i = 0; i < unrolled_steps; ++i) {
        typename Matrix::A a[down];
        LACUNA_UNROLL
        for (int row = 0; row < down; ++row) a[row] = Matrix::read_a(of_a, of_a, row_of(thread, row), first + i, lane);
        LACUNA_UNROLL
        for (int col = 0; col < across; ++col) {
          const typename Matrix::B b = Matrix::read_b(of_b, col_of(thread, col), first + i, lane);
          LACUNA_UNROLL
          for (int n = 0; n < Matrix::calls * down; ++n)
            Matrix::multiply(n / down, a[n % down], b, acc_[n % down][col]);
        }
      }
    }
  }

  template <int Slab>
  LACUNA_DEVICE void fill_slab(TileMemory& memory) const {
    const unsigned thread = arch::fresh_thread_index();
    const unsigned lane = thread % Matrix::lanes;
    LACUNA_UNROLL
    for (int n = 0; n < down / 2 * across * Matrix::per_lane; ++n) {
      const int i = n % Matrix::per_lane;
      const int col = n / Matrix::per_lane % across;
      const int row = n / Matrix::per_lane / across;
      const float sum = acc_[Slab * down / 2 + row][col][i];
      arch::store_shared(
          memory.in_slab(row_of(thread, row) + Matrix::row_of(lane, i), col_of(thread, col) + Matrix::col_of(lane, i)),
          sum);
    }
  }

 private:
  LACUNA_DEVICE static int row_of(unsigned thread, int i) {
    return (2 * i + thread / Matrix::lanes % 2) * Matrix::rows;
  }
  LACUNA_DEVICE static int col_of(unsigned thread, int i) {
    return (thread / Matrix::lanes / 2 * across + i) * Matrix::cols;
  }

  typename Matrix::Accumulators acc_[down][across] = {};
};

// Shared memory holds one stage and registers hold the next, so its loads are in flight during a whole multiply.
template <class Matrix, class Code>
LACUNA_DEVICE void sample_tile(const TilePattern& tile, TileMemory& memory) {
  using CopyOfA = TileCopy<Code, tile_rows>;
  using CopyOfB = TileCopy<Code, tile_cols>;
  constexpr int depth = stage_line_bytes / sizeof(Code);
  const typename CopyOfA::Tile of_a{memory.bytes()};
  const typename CopyOfB::Tile of_b{memory.bytes() + CopyOfA::Tile::bytes};
  arch::wait_for_earlier_kernels();
  if (tile.rows() == 0) return;
  tile.read();
  arch::lds_barrier();

  TileSums<Matrix, Code> sums;
  const auto multiply = [&] {
    arch::lds_barrier();
    sums.multiply(of_a, of_b);
    arch::lds_barrier();
  };
  const int64_t whole = tile.arguments().b.wide ? tile.arguments().k / depth : 0;
  if (whole > 0) {
    const TileArguments& all = tile.arguments();
    CopyOfA a(all.a, tile.item(), tile.row_of_a());
    CopyOfB b(all.b, tile.item(), tile.column_of_b());
    LACUNA_ROLLED
    for (int64_t left = whole; left > 0; --left) {
      a.store_to_lds(of_a);
      b.store_to_lds(of_b);
      // The last stage is fetched twice, since AMD's compiler would await loads inside a branch.
      a.fetch(all.a, left > 1 ? 1 : 0);
      b.fetch(all.b, left > 1 ? 1 : 0);
      multiply();
    }
  }
  LACUNA_ROLLED
  for (int64_t first_k = whole * depth; first_k < tile.arguments().k; first_k += depth) {
    const TileArguments& all = tile.arguments();
    CopyOfA::copy_elements(all.a, tile.item(), tile.row_of_a(), first_k, all.k, of_a);
    CopyOfB::copy_elements(all.b, tile.item(), tile.column_of_b(), first_k, all.k, of_b);
    multiply();
  }

  LACUNA_ROLLED
  for (int top = 0; top < tile.rows(); top += slab_height) {
    top == 0 ? sums.template fill_slab<0>(memory) : sums.template fill_slab<1>(memory);
    arch::lds_barrier();
    tile.store_slab(top);
    arch::lds_barrier();
  }
}

}  // namespace lacuna::sample
