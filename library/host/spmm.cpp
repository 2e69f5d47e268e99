// The 2:4 product. A panel of B, converted, stays in L1, and each kept value of A multiplies the row of it that its
// position selects. Every element of D is summed in the order of K, so no blocking or thread count changes its bits.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "host/blocks.hpp"
#include "host/cpu.hpp"
#include "host/epilogue.hpp"
#include "host/lanes.hpp"
#include "host/products.hpp"

namespace lacuna::host {
namespace {

constexpr int accumulators = 8;  // vectors: enough to hide the latency of two multiply-add units
constexpr int band_rows = 8;     // of A, decoded together
constexpr int block_rows = 256;
constexpr int block_cols = 256;
constexpr int panel_bytes = 24 << 10;
constexpr int deepest_panel = 224;
// A constant, so that one register addresses all rows of a band; an odd number of cache lines, to spread over the sets.
constexpr int band_pitch = deepest_panel / 2;

template <class T>
struct Scratch {
  alignas(64) T panel[panel_bytes / sizeof(T)];
  alignas(64) T sums[block_rows * block_cols];
  alignas(64) T values[block_rows * band_pitch];
  alignas(64) uint16_t offsets[block_rows * band_pitch];  // for each value, the bytes from the panel's start to its row
};

// Kept values of a band of rows, for one panel's range of K.
template <class T>
struct Band {
  T* values;
  uint16_t* offsets;
  int entries;  // in each row: a multiple of 4
};

// For each byte of positions, the four rows that it selects out of its eight, in 16 bits each.
constexpr std::array<std::array<uint16_t, 4>, 256> selected_rows = [] {
  std::array<std::array<uint16_t, 4>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int i = 0; i < 4; ++i) table[byte][i] = (byte >> 2 * i & 3) + i / 2 * 4;
  }
  return table;
}();

// `part` is in A's own rows and columns. Entries beyond it are zeros that select a row of the panel.
template <class T>
void decode_band(const Structured& a, const Block& part, uint64_t panel_row_bytes, const Band<T>& band) {
  const auto stored = static_cast<int>(values_per_row(part.cols));
  if (part.rows < band_rows || stored < band.entries) {
    std::fill_n(band.values, band_rows * band_pitch, T(0));
    std::fill_n(band.offsets, band_rows * band_pitch, 0);
  }
  load_block(values_of(a), {part.item, part.row, part.col / 2, part.rows, stored}, band.values, band_pitch);

  const int bytes = band.entries / 4;
  const uint64_t step = 8 * panel_row_bytes * 0x0001000100010001;
  for (int row = 0; row < part.rows; ++row) {
    const uint8_t* positions = row_of_positions(a, part.item, part.row + row) + part.col / 8;
    uint16_t* offsets = band.offsets + row * band_pitch;
    uint64_t first = 0;
    for (int i = 0; i < bytes; ++i, first += step) {
      uint64_t four = 0;
      std::memcpy(&four, selected_rows[positions[i]].data(), sizeof four);
      four = four * panel_row_bytes + first;
      std::memcpy(offsets + 4 * i, &four, sizeof four);
    }
  }
}

// Adds a band times Width vectors of the panel to the sums. The narrower that is, the more rows go together.
template <class L, int Width, class T>
LACUNA_INLINED inline void multiply_columns(const Band<T> band, int rows, const T* panel, T* sums, int64_t pitch) {
  using Vector = typename L::Vector;
  constexpr int together = accumulators / Width;
  const int64_t entries = band.entries;
  for (int row = 0; row < rows; row += together) {
    const T* values = band.values + row * band_pitch;
    const uint16_t* offsets = band.offsets + row * band_pitch;
    const auto sum_at = [&](int i) LACUNA_INLINED {
      return reinterpret_cast<Vector*>(sums + (row + i / Width) * pitch) + i % Width;
    };
    Vector sum[accumulators];
#pragma GCC unroll 8
    for (int i = 0; i < accumulators; ++i) sum[i] = *sum_at(i);
#pragma GCC unroll 2
    for (int64_t entry = 0; entry < entries; ++entry) {
#pragma GCC unroll 8
      for (int i = 0; i < accumulators; ++i) {
        const int64_t at = i / Width * band_pitch + entry;
        const auto* b = reinterpret_cast<const Vector*>(reinterpret_cast<const std::byte*>(panel) + offsets[at]);
        L::multiply_add(sum[i], values[at], b[i % Width]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < accumulators; ++i) *sum_at(i) = sum[i];
  }
}

template <class Isa, int Width = accumulators, class T>
void multiply_band(const Band<T>& band, int rows, const T* panel, int vectors, T* sums, int pitch) {
  using L = Lanes<Isa, T>;
  if (vectors >= Width) {
    Isa::run([&]() LACUNA_INLINED { multiply_columns<L, Width>(band, rows, panel, sums, pitch); });
    vectors -= Width;
    panel += Width * L::count;
    sums += Width * L::count;
  }
  if constexpr (Width > 1) {
    if (vectors > 0) multiply_band<Isa, Width / 2>(band, rows, panel, vectors, sums, pitch);
  }
}

// B is taken as zero past K and past N.
template <class T>
void pack_panel(const View& b, const Block& part, T* panel, int width) {
  const int padded = round_up(part.rows, 8);
  const int whole_rows = part.cols == width ? part.rows : 0;
  std::fill(panel + whole_rows * width, panel + padded * width, T(0));
  load_block(b, part, panel, width);
}

template <class Isa, class T>
void multiply_block(const StructuredProduct& product, const Block& block, Scratch<T>& scratch) {
  constexpr int lanes = Lanes<Isa, T>::count;
  const int pitch = round_up(block.cols, lanes);
  const int width = std::min(pitch, accumulators * lanes);
  // With several panels side by side, A is decoded once for all of them; else each band takes the last one's place in
  // L1.
  const bool keeps_a = block.cols > width;
  const int step = std::min<int>(deepest_panel, panel_bytes / (width * sizeof(T)) / 16 * 16);
  std::fill_n(scratch.sums, round_up(block.rows, band_rows) * pitch, T(0));

  for (int64_t k = 0; k < product.k; k += step) {
    const auto depth = static_cast<int>(std::min<int64_t>(step, product.k - k));
    const int entries = round_up(depth, 8) / 2;
    for (int col = 0; col < block.cols; col += width) {
      const int cols = std::min(width, block.cols - col);
      pack_panel(product.b, {block.item, k, block.col + col, depth, cols}, scratch.panel, width);
      for (int row = 0; row < block.rows; row += band_rows) {
        const int rows = std::min(band_rows, block.rows - row);
        const int first = keeps_a ? row * band_pitch : 0;
        const Band<T> band{scratch.values + first, scratch.offsets + first, entries};
        if (col == 0) decode_band(product.a, {block.item, block.row + row, k, rows, depth}, width * sizeof(T), band);
        multiply_band<Isa>(band, rows, scratch.panel, ceil_div(cols, lanes), scratch.sums + row * pitch + col, pitch);
      }
    }
  }
  finish_block(product.epilogue, product.d, block, scratch.sums, pitch);
}

// The largest blocks that still give every thread a few.
Tiling tiling_for(const StructuredProduct& product, int threads, int panel_cols) {
  constexpr int blocks_per_thread = 4;
  constexpr int fewest_rows = 32;
  Tiling tiling{product.m, product.n, product.batch, block_rows, block_cols};
  while (threads > 1 && tiling.count() < blocks_per_thread * threads) {
    const bool can_narrow = tiling.cols > panel_cols;
    if (can_narrow && (tiling.cols >= tiling.rows || tiling.rows == fewest_rows)) {
      tiling.cols /= 2;
    } else if (tiling.rows > fewest_rows) {
      tiling.rows /= 2;
    } else {
      break;
    }
  }
  return tiling;
}

template <class Isa, class T>
void multiply(const StructuredProduct& product, Team& team) {
  constexpr int lanes = Lanes<Isa, T>::count;
  const double outputs = static_cast<double>(product.m * product.batch) * static_cast<double>(product.n + lanes);
  const int threads = team.threads_for(outputs * static_cast<double>(product.k + 1));
  const Tiling tiling = tiling_for(product, threads, accumulators * lanes);
  team.for_each<Scratch<T>>(tiling.count(), threads, [&](int64_t index, Scratch<T>& scratch) {
    multiply_block<Isa>(product, tiling.block(index), scratch);
  });
}

}  // namespace

void multiply(const StructuredProduct& product, int kernel, Team& team) {
  if (kernel == avx2_thin) return spmm_thin(product, team);
  with_accumulator_type(product.a.type, [&]<class T>(T) {
    if constexpr (is_real<T>) {
      if (kernel == avx512) return multiply<cpu::Avx512, T>(product, team);
      if (kernel == avx2) return multiply<cpu::Avx2, T>(product, team);
    }
    multiply<cpu::Portable, T>(product, team);
  });
}

}  // namespace lacuna::host
