// The 2:4 product for too few columns to fill a vector. Vectors lie along K instead, and the positions
// shuffle B.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "host/blocks.hpp"
#include "host/cpu.hpp"
#include "host/epilogue.hpp"
#include "host/products.hpp"

namespace lacuna::host {
namespace {

constexpr int block_rows = 256;
constexpr int band_rows = 4;  // they share each load of B
constexpr int tile_cols = 4;  // they share the decoding of A
constexpr int deepest = 1024;
constexpr int step = 16;                      // of K, for one vector of kept values
constexpr int column_pitch = deepest + step;  // so that the columns spread over the sets of the cache

struct Scratch {
  alignas(64) float columns[most_thin_cols][column_pitch];
  alignas(64) float values[band_rows][deepest / 2];
  alignas(64) uint8_t positions[band_rows][deepest / 8 + 64];  // load_pair reads past the last
  alignas(64) float sums[block_rows][most_thin_cols];
};

// B is taken as zero past K. The middle two of every four groups change places, as the shuffles want them.
void load_columns(const View& b, const Block& part, Scratch& scratch) {
  load_block(transposed(b), {part.item, part.col, part.row, part.cols, part.rows}, scratch.columns[0], column_pitch);
  for (int col = 0; col < part.cols; ++col) {
    float* const column = scratch.columns[col];
    std::fill(column + part.rows, column + round_up(part.rows, step), 0.0F);
    for (int k = 0; k < part.rows; k += step) std::swap_ranges(column + k + 4, column + k + 8, column + k + 8);
  }
}

void load_band(const Structured& a, const Block& part, Scratch& scratch) {
  if (part.rows < band_rows || part.cols % step != 0) {
    std::memset(scratch.values, 0, sizeof scratch.values);
    std::memset(scratch.positions, 0, sizeof scratch.positions);
  }
  const auto stored = static_cast<int>(values_per_row(part.cols));
  load_block(values_of(a), {part.item, part.row, part.col / 2, part.rows, stored}, scratch.values[0], deepest / 2);
  for (int row = 0; row < part.rows; ++row) {
    std::memcpy(scratch.positions[row], row_of_positions(a, part.item, part.row + row) + part.col / 8,
                position_bytes_per_row(part.cols));
  }
}

template <class Isa, int Cols>
LACUNA_INLINED inline void multiply_tile(Scratch& scratch, int first_row, int first_col, int64_t steps) {
  constexpr int chains = Cols <= 2 ? 2 : 1;  // so few columns need more sums to hide the latency of a multiply-add
  cpu::EightFloats sums[band_rows / 2 * Cols][chains] = {};
  for (int64_t i = 0; i < steps; ++i) {
#pragma GCC unroll 2
    for (int row = 0; row < band_rows; row += 2) {
      typename Isa::RowPair pair;
      Isa::load_pair(scratch.values[row] + i * (step / 2), scratch.values[row + 1] + i * (step / 2),
                     scratch.positions[row] + i * (step / 8), scratch.positions[row + 1] + i * (step / 8), pair);
#pragma GCC unroll 4
      for (int col = 0; col < Cols; ++col) {
        auto& sum = sums[row / 2 * Cols + col];
        Isa::multiply_add_selected(sum[0], sum[chains - 1], pair, scratch.columns[first_col + col] + i * step);
      }
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < band_rows / 2 * Cols; ++i) {
    const cpu::EightFloats sum = chains == 1 ? sums[i][0] : sums[i][0] + sums[i][chains - 1];
    const int row = first_row + i / Cols * 2;
    scratch.sums[row][first_col + i % Cols] += (sum[0] + sum[4]) + (sum[1] + sum[5]);
    scratch.sums[row + 1][first_col + i % Cols] += (sum[2] + sum[6]) + (sum[3] + sum[7]);
  }
}

template <class Isa, int Cols = tile_cols>
void multiply_band(Scratch& scratch, int row, int col, int end_col, int64_t steps) {
  for (; col + Cols <= end_col; col += Cols) {
    Isa::run([&]() LACUNA_INLINED { multiply_tile<Isa, Cols>(scratch, row, col, steps); });
  }
  if constexpr (Cols > 1) multiply_band<Isa, Cols - 1>(scratch, row, col, end_col, steps);
}

template <class Isa>
void multiply_block(const StructuredProduct& product, const Block& block, Scratch& scratch) {
  std::memset(scratch.sums, 0, round_up(block.rows, band_rows) * sizeof scratch.sums[0]);
  for (int64_t k = 0; k < product.k; k += deepest) {
    const auto depth = static_cast<int>(std::min<int64_t>(deepest, product.k - k));
    load_columns(product.b, {block.item, k, block.col, depth, block.cols}, scratch);
    for (int row = 0; row < block.rows; row += band_rows) {
      load_band(product.a, {block.item, block.row + row, k, std::min(band_rows, block.rows - row), depth}, scratch);
      if constexpr (Isa::compiled) multiply_band<Isa>(scratch, row, 0, block.cols, ceil_div(depth, step));
    }
  }
  finish_block(product.epilogue, product.d, block, scratch.sums[0], most_thin_cols);
}

}  // namespace

void spmm_thin(const StructuredProduct& product, Team& team) {
  const auto outputs = static_cast<double>(product.m * product.batch * product.n);
  const int threads = team.threads_for(outputs * static_cast<double>(product.k + 1));
  // Each block converts B again, so blocks are as tall as the threads allow.
  const int64_t share = round_up<int64_t>(ceil_div<int64_t>(product.m, threads), band_rows);
  const Tiling tiling{product.m, product.n, product.batch, static_cast<int>(std::min<int64_t>(share, block_rows)),
                      most_thin_cols};
  team.for_each<Scratch>(tiling.count(), threads, [&](int64_t index, Scratch& scratch) {
    multiply_block<cpu::Avx2>(product, tiling.block(index), scratch);
  });
}

}  // namespace lacuna::host
