#include "common/reference.hpp"

#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/blas_buffers.hpp"
#include "common/matrix.hpp"
#include "common/parallel.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t largest_tile = 256;

// Part of an operand in f64, in the order in which it lies in memory.
struct Tile {
  const double* values;
  CBLAS_TRANSPOSE transposition;
  int ld;
};

struct Range {
  int64_t first;
  int64_t count;
};

Range piece_of(int64_t extent, int64_t piece, int64_t index) {
  return {index * piece, std::min(piece, extent - (index * piece))};
}

Tile load_tile(const lacuna_dense& view, int64_t item, Range rows, Range cols, double* values) {
  const bool by_rows = view.col_stride <= view.row_stride;
  const lacuna_dense lines = by_rows ? view : lacuna_transposed(view);
  if (!by_rows) std::swap(rows, cols);
  for (int64_t i = 0; i < rows.count; ++i) {
    load_run(view.type, address(lines, item, rows.first + i, cols.first), lines.col_stride, cols.count,
             values + (i * cols.count));
  }
  return {values, by_rows ? CblasNoTrans : CblasTrans, static_cast<int>(cols.count)};
}

// Adds the squares of some rows to sums. The view is real.
void add_squares(const lacuna_dense& view, int64_t item, Range rows, double* sums) {
  std::array<double, largest_tile> storage{};
  double* values = storage.data();
  if (view.row_stride < view.col_stride) {
    for (int64_t col = 0; col < view.cols; ++col) {
      load_run(view.type, address(view, item, rows.first, col), view.row_stride, rows.count, values);
#pragma omp simd
      for (int64_t i = 0; i < rows.count; ++i) sums[i] += values[i] * values[i];
    }
    return;
  }
  for (int64_t i = 0; i < rows.count; ++i) {
    double sum = 0;
    for (int64_t col = 0; col < view.cols; col += largest_tile) {
      const int64_t count = std::min(largest_tile, view.cols - col);
      load_run(view.type, address(view, item, rows.first + i, col), view.col_stride, count, values);
#pragma omp simd reduction(+ : sum)
      for (int64_t j = 0; j < count; ++j) sum += values[j] * values[j];
    }
    sums[i] += sum;
  }
}

}  // namespace

Doubles uninitialised_doubles(int64_t count) { return Doubles(new double[static_cast<size_t>(count)]); }

lacuna_dense part_of(const lacuna_dense& view, int64_t part) {
  if (!is_complex_type(view.type)) return view;
  const lacuna_type type = real_type(view.type);
  const std::byte* first = static_cast<const std::byte*>(view.data) + (part * element_bytes(type));
  return lacuna_batched(lacuna_strided(first, type, view.rows, view.cols, 2 * view.row_stride, 2 * view.col_stride),
                        view.batch_count, 2 * view.batch_stride);
}

Doubles real_product(const lacuna_dense& a, const lacuna_dense& b, int64_t item) {
  const int64_t m = a.rows;
  const int64_t n = b.cols;
  const int64_t k = a.cols;
  reserve_blas_buffers();
  Doubles product = uninitialised_doubles(m * n);
  if (k == 0) std::fill_n(product.get(), m * n, 0.0);

  int64_t side = largest_tile;
  while (side > 32 && pieces(m, side) * pieces(n, side) < 2 * int64_t{omp_get_max_threads()}) side /= 2;
  const int64_t tiles_across = pieces(n, side);
  parallel_for(pieces(m, side) * tiles_across, (m + n + (m * n / 32)) * k, [&](int64_t tile) {
    thread_local std::vector<double> scratch(2 * largest_tile * largest_tile);
    const Range rows = piece_of(m, side, tile / tiles_across);
    const Range cols = piece_of(n, side, tile % tiles_across);
    for (int64_t step = 0; step < pieces(k, largest_tile); ++step) {
      const Range depth = piece_of(k, largest_tile, step);
      const Tile left = load_tile(a, item, rows, depth, scratch.data());
      const Tile right = load_tile(b, item, depth, cols, scratch.data() + (rows.count * depth.count));
      cblas_dgemm(CblasRowMajor, left.transposition, right.transposition, static_cast<int>(rows.count),
                  static_cast<int>(cols.count), static_cast<int>(depth.count), 1, left.values, left.ld, right.values,
                  right.ld, step == 0 ? 0 : 1, product.get() + (rows.first * n) + cols.first, static_cast<int>(n));
    }
  });
  return product;
}

std::vector<double> row_norms(const lacuna_dense& view, int64_t item) {
  std::vector<double> norms(static_cast<size_t>(view.rows));
  const int64_t rows_per_task = std::clamp<int64_t>(view.rows / omp_get_max_threads(), 8, largest_tile);
  parallel_for(pieces(view.rows, rows_per_task), view.rows * view.cols, [&](int64_t task) {
    const Range rows = piece_of(view.rows, rows_per_task, task);
    std::array<double, largest_tile> sums{};
    add_squares(part_of(view, 0), item, rows, sums.data());
    if (is_complex_type(view.type)) add_squares(part_of(view, 1), item, rows, sums.data());
    std::transform(sums.begin(), sums.begin() + rows.count, norms.begin() + rows.first,
                   [](double sum) { return std::sqrt(sum); });
  });
  return norms;
}

// The worst case, k units of roundoff, would hide a whole term once k is in the thousands. With random signs the
// partial sums stay near the product of the norms over the root of k, so rounding each costs a few units in all, and
// truncating each, as matrix cores do, a share of the root of k.
double accumulation_error(Accumulation accumulation, int64_t k) {
  const double units = 8 + (std::sqrt(static_cast<double>(k)) / 2);
  switch (accumulation) {
    case Accumulation::exact:
      return 0;
    case Accumulation::f32:
      return units * 0x1p-24;
    case Accumulation::f64:
      return 2 * units * 0x1p-53;  // the reference errs as much
    default: {
      // Each 128 of K errs by a few units of 2^-13 of its own norms, with a sign of its own.
      const double chunks = std::max(1.0, static_cast<double>(k) / 128);
      return (units * 0x1p-24) + (((8 / chunks) + (3 / std::sqrt(chunks))) * 0x1p-13);
    }
  }
}

}  // namespace lacuna::clients
