// Copies some columns of B into the workspace, row by row, so that the product can load 16 bytes at a time.
#pragma once

#include "kernels/operands/grids.hpp"
#include "kernels/rows/catalog.hpp"

namespace lacuna::rows {

struct CopyArguments {
  View from;
  View to;
  int64_t rows;
  int64_t cols;
  Divisor down;
  Divisor across;
  uint32_t first_block;
};

// A tile is read along its columns and written along its rows. The padding puts a row's elements in different banks.
struct CopyTile {
  static constexpr int rows = 128;
  static constexpr int cols = 32;
  static constexpr int of_thread = rows * cols / team_threads;

  uint32_t element[cols][rows + 1];
};

template <class Code>
LACUNA_KERNEL(team_threads, 3, 64)
void copy_by_tiles(const LACUNA_GRID_CONSTANT CopyArguments arguments) {
  CopyTile& tile = block_memory<CopyTile>();
  const unsigned thread = threadIdx.x;
  uint32_t item = arguments.first_block + blockIdx.x;
  const int64_t left = int64_t{arguments.across.divide(item)} * CopyTile::cols;
  const int64_t top = int64_t{arguments.down.divide(item)} * CopyTile::rows;
  const int rows = std::min<int64_t>(arguments.rows - top, +CopyTile::rows);
  const int cols = std::min<int64_t>(arguments.cols - left, +CopyTile::cols);

  const Code* from = reinterpret_cast<const Code*>(arguments.from.data) +
                     arguments.from.index(item, top + std::min<int>(thread % CopyTile::rows, rows - 1), left);
  const auto col_of = [&](int i) -> int { return (i * team_threads + thread) / CopyTile::rows; };
  arch::wait_for_earlier_kernels(from);
  uint32_t codes[CopyTile::of_thread];
  LACUNA_UNROLL
  for (int i = 0; i < CopyTile::of_thread; ++i)
    codes[i] = from[std::min(col_of(i), cols - 1) * arguments.from.col_stride];
  LACUNA_UNROLL
  for (int i = 0; i < CopyTile::of_thread; ++i) tile.element[col_of(i)][thread % CopyTile::rows] = codes[i];
  arch::lds_barrier();

  const int col = thread % CopyTile::cols;
  if (col >= cols) return;
  Code* to = reinterpret_cast<Code*>(arguments.to.data) + arguments.to.index(item, top, left + col);
  LACUNA_UNROLL
  for (int i = 0; i < CopyTile::of_thread; ++i) {
    const int row = (i * team_threads + thread) / CopyTile::cols;
    if (row < rows) to[row * arguments.to.row_stride] = static_cast<Code>(tile.element[col][row]);
  }
}

// Returns the view of the copy.
inline View copy_of_b(const AnyProduct& product, const BCopy& plan, const Launch& launch) {
  const int64_t items = product.b.batch_stride == 0 ? 1 : product.batch;
  const View to{launch.workspace + plan.offset,       product.b.type, false, plan.cols, 1,
                items > 1 ? product.k * plan.cols : 0};
  const int64_t down = ceil_div<int64_t>(product.k, CopyTile::rows);
  const int64_t across = ceil_div<int64_t>(product.n, CopyTile::cols);
  const CopyArguments arguments{product.b, to, product.k, product.n, Divisor(down), Divisor(across), 0};
  const auto blocks = static_cast<uint32_t>(items * down * across);
  if (size_of(to.type) == 2) {
    launch_grids<copy_by_tiles<uint16_t>>(arguments, blocks, sizeof(CopyTile), launch);
  } else {
    launch_grids<copy_by_tiles<uint32_t>>(arguments, blocks, sizeof(CopyTile), launch);
  }
  return to;
}

}  // namespace lacuna::rows
