// What the CSR and blocked-ELL products share: D is cut into strips of columns, and a task sums some rows of one.
// The strips never depend on the number of threads, since their widths choose the instructions, and so the bits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "host/blocks.hpp"
#include "host/epilogue.hpp"
#include "host/products.hpp"
#include "host/unstructured/sums.hpp"

namespace lacuna::host {

inline constexpr int most_terms = 1024;
inline constexpr int most_tile_rows = 256;
inline constexpr int long_row_pieces = 64;

template <class T>
struct StripScratch {
  static constexpr int panel_size = (3 << 20) / sizeof(T);
  static constexpr int tile_size = 16 * widest_block;

  alignas(64) T values[most_tile_rows * band_terms];
  alignas(64) int64_t b_rows[most_terms];
  alignas(64) int starts[most_tile_rows + 1];
  alignas(64) T sums[tile_size];
  alignas(64) T gathered[band_terms * widest_block];
  alignas(64) T pieces[long_row_pieces * widest_block];
  alignas(64) uint32_t winners[std::max(tile_size, long_row_pieces* widest_block)];  // of the sums, or the pieces
  alignas(64) T panel[panel_size];
};

inline bool is_plain(const Epilogue& e) {
  const auto absent = [](const auto&... views) { return ((views.data == nullptr) && ...); };
  return e.alpha == 1 && e.alpha_imag == 0 && e.activation == LACUNA_ACTIVATION_NONE &&
         absent(e.c, e.device_alpha, e.row_scale, e.col_scale, e.bias, e.scale_d, e.residual);
}

struct Strip {
  int64_t item;
  int64_t col;
  int cols;
};

// The rows of B within a strip, in the type of the sums: where they lie, in a packed copy, or fetched term by term.
template <class T>
class RowsOfB {
 public:
  RowsOfB(const View& b, int64_t k, const Strip& strip, bool packs, StripScratch<T>& scratch)
      : b_(&b), strip_(strip), scratch_(&scratch), pitch_(strip.cols) {
    if (packs) {
      constexpr int64_t step = 256;  // rows, which stay in the cache while a column-major B is transposed
      for (int64_t row = 0; row < k; row += step) {
        load_block(b, {strip.item, row, strip.col, static_cast<int>(std::min(step, k - row)), strip.cols},
                   scratch.panel + row * strip.cols, strip.cols);
      }
      rows_ = scratch.panel;
    } else if (k > 0 && has_plain_rows<T>(b, strip.cols)) {
      rows_ = reinterpret_cast<const T*>(b.data) + b.index(strip.item, 0, strip.col);
      pitch_ = b.row_stride;
    }
  }

  // Whether all rows can be read at once, and none has to be fetched.
  [[nodiscard]] bool is_whole() const { return rows_ != nullptr; }
  // The most terms that go together.
  [[nodiscard]] int capacity() const { return is_whole() ? most_terms : band_terms; }

  // The terms whose rows of B the scratch names.
  [[nodiscard]] Terms<T> terms(const T* values, int count) const {
    if (is_whole()) return {values, scratch_->b_rows, rows_, pitch_, strip_.cols};
    for (int term = 0; term < count; ++term) {
      load_block(*b_, {strip_.item, scratch_->b_rows[term], strip_.col, 1, strip_.cols},
                 scratch_->gathered + term * pitch_, 0);
      scratch_->b_rows[term] = term;
    }
    return {values, scratch_->b_rows, scratch_->gathered, pitch_, strip_.cols};
  }

 private:
  const View* b_;
  Strip strip_;
  StripScratch<T>* scratch_;
  const T* rows_ = nullptr;
  int64_t pitch_;
};

template <class T, class A>
class Strips {
 public:
  using Scratch = StripScratch<T>;

  // terms counts the values of A that are multiplied, over all items.
  Strips(const Product<A>& product, double terms, int kernel, Team& team)
      : product_(&product),
        team_(&team),
        threads_(team.threads_for((terms + static_cast<double>(product.m * product.batch)) *
                                  static_cast<double>(product.n + 8) * 2)),
        own_scratch_(&team.prepare<Scratch>(threads_)),
        reads_b_(has_plain_rows<T>(product.b, product.n)),
        writes_d_(has_plain_rows<T>(product.d, product.n) && is_plain(product.epilogue)) {
    if (terms == 0) return;
    // One step of the widest inner loop, or less for a panel to fit.
    int cols = (kernel == avx512 ? 512 : 256) / sizeof(T);
    const auto fits = [&] { return product.k <= Scratch::panel_size / std::min<int64_t>(cols, product.n); };
    while (!reads_b_ && !fits() && cols > 8) cols /= 2;
    const double uses = terms / static_cast<double>(product.k * product.batch);
    packs_ = fits() && (reads_b_ ? product.n > cols && uses >= uses_to_compact : uses >= uses_to_convert);
    if (packs_ || product.b.col_stride > 1) cols_ = cols;
  }

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] Scratch& own_scratch() const { return *own_scratch_; }
  [[nodiscard]] int64_t across() const { return ceil_div<int64_t>(product_->n, cols_); }

  [[nodiscard]] Strip strip(int64_t item, int64_t index) const {
    return {item, index * cols_, static_cast<int>(std::min<int64_t>(cols_, product_->n - index * cols_))};
  }

  // How many tasks each strip should be. Every task packs B anew, so then they are as few as share out evenly.
  [[nodiscard]] int64_t parts() const {
    const int64_t strips = across() * product_->batch;
    const int64_t wanted = threads_ == 1 ? 1 : ceil_div<int64_t>(8 * threads_, strips);
    return packs_ ? std::min(wanted, threads_ / std::gcd<int64_t>(threads_, strips)) : wanted;
  }

  // Calls body(task, scratch).
  template <class Body>
  void for_each(int64_t tasks, const Body& body) const {
    if (threads_ > 1) return team_->for_each<Scratch>(tasks, threads_, body);
    for (int64_t task = 0; task < tasks; ++task) body(task, *own_scratch_);
  }

  // Calls body(strip, part, scratch).
  template <class Body>
  void for_each_part(int64_t parts, const Body& body) const {
    for_each(product_->batch * across() * parts, [&](int64_t task, Scratch& scratch) {
      body(strip(task / parts / across(), task / parts % across()), task % parts, scratch);
    });
  }

  // For a task with this many terms.
  [[nodiscard]] RowsOfB<T> rows_of_b(const Strip& strip, int64_t terms, Scratch& scratch) const {
    const double uses = reads_b_ ? uses_to_compact / 2 : uses_to_convert;
    const bool packs = packs_ && static_cast<double>(terms) >= uses * static_cast<double>(product_->k);
    return {product_->b, product_->k, strip, packs, scratch};
  }

  // Calls sum(first row, rows, sums) for tiles of these rows, and stores each in D.
  template <class Sum>
  void write_rows(const Strip& strip, int64_t first, int64_t end, Scratch& scratch, const Sum& sum) const {
    const View& d = product_->d;
    const int height = std::min(most_tile_rows, Scratch::tile_size / strip.cols / 16 * 16);
    for (int64_t row = first; row < end; row += height) {
      const auto rows = static_cast<int>(std::min<int64_t>(height, end - row));
      if (writes_d_) {
        sum(row, rows, Sums<T>{reinterpret_cast<T*>(d.data) + d.index(strip.item, row, strip.col), d.row_stride});
      } else {
        sum(row, rows, Sums<T>{scratch.sums, strip.cols});
        finish_block(product_->epilogue, d, {strip.item, row, strip.col, rows, strip.cols}, scratch.sums, strip.cols);
      }
    }
  }

 private:
  // How often a row of B must be used, on average, to repay a copy: one that only brings the rows together, and one
  // that saves converting them term by term.
  static constexpr double uses_to_compact = 24;
  static constexpr double uses_to_convert = 0.25;

  const Product<A>* product_;
  Team* team_;
  int threads_;
  Scratch* own_scratch_;
  bool reads_b_;
  bool writes_d_;
  bool packs_ = false;
  int cols_ = widest_block;
};

// A block of A's values in the type of the sums. Absent values are ones.
template <class T>
void load_values(const View& values, const Block& block, T* to, int pitch) {
  if (values.data != nullptr) return load_block(values, block, to, pitch);
  for (int row = 0; row < block.rows; ++row) std::fill_n(to + row * pitch, block.cols, T(1));
}

}  // namespace lacuna::host
