// The blocked-ELL product. The rows of a block share their rows of B, so they are summed together as a band.
#include <algorithm>
#include <cstdint>

#include "host/unstructured/strips.hpp"

namespace lacuna::host {
namespace {

// Some rows of one row of blocks. It collects their terms, and sums them whenever it is full.
template <class T>
class Band {
 public:
  Band(const BlockedEll& a, const Block& rows, int kernel, const RowsOfB<T>& b, Sums<T> sums, StripScratch<T>& scratch)
      : a_(&a), run_(rows), kernel_(kernel), b_(&b), sums_(sums), scratch_(&scratch) {}

  // Columns of the values, from stored_col on, multiply the rows of B from b_row on.
  void add(int64_t stored_col, int64_t b_row, int64_t count) {
    if (stored_col != run_.col + run_.cols) {
      load_run();
      run_.col = stored_col;
    }
    while (count > 0) {
      if (terms_ == band_terms) sum();
      const auto taken = static_cast<int>(std::min<int64_t>(count, band_terms - terms_));
      std::iota(scratch_->b_rows + terms_, scratch_->b_rows + terms_ + taken, b_row);
      terms_ += taken;
      run_.cols += taken;
      b_row += taken;
      count -= taken;
    }
  }

  void sum() {
    load_run();
    sum_band(kernel_, b_->terms(scratch_->values, terms_), terms_, run_.rows, continues_, sums_);
    terms_ = 0;
    continues_ = true;
  }

 private:
  void load_run() {
    if (run_.cols > 0) load_values(a_->values, run_, scratch_->values + terms_ - run_.cols, band_terms);
    run_.col += run_.cols;
    run_.cols = 0;
  }

  const BlockedEll* a_;
  Block run_;  // the values of the last terms, which lie side by side and are not yet loaded
  int kernel_;
  const RowsOfB<T>* b_;
  Sums<T> sums_;
  StripScratch<T>* scratch_;
  int terms_ = 0;
  bool continues_ = false;
};

template <class T>
void multiply(const BlockedEllProduct& product, int kernel, Team& team) {
  const BlockedEll& a = product.a;
  const int64_t size = a.block_size;
  const int64_t width = product.k == 0 ? 0 : a.width;
  const double terms = static_cast<double>(product.m * product.batch) * static_cast<double>(width * size);
  const Strips<T, BlockedEll> strips(product, terms, kernel, team);
  const int64_t share = round_up(ceil_div(product.m, strips.parts()), std::min<int64_t>(size, 32));

  strips.for_each_part(ceil_div(product.m, share), [&](const Strip& strip, int64_t part, StripScratch<T>& scratch) {
    const int64_t end = std::min(product.m, (part + 1) * share);
    const RowsOfB<T> b = strips.rows_of_b(strip, (end - part * share) * width * size, scratch);
    strips.write_rows(strip, part * share, end, scratch, [&](int64_t top, int count, Sums<T> sums) {
      for (int64_t row = top; row < top + count;) {
        const auto rows = static_cast<int>(std::min(size - row % size, top + count - row));
        const int64_t first_slot = row / size * width;
        Band<T> band(a, {strip.item, row, 0, rows, 0}, kernel, b, sums.from_row(row - top), scratch);
        for (int64_t slot = 0; slot < width; ++slot) {
          const int64_t col = a.indices.at(strip.item, first_slot + slot) * size;
          if (col >= 0) band.add(slot * size, col, std::min(size, product.k - col));
        }
        band.sum();
        row += rows;
      }
    });
  });
}

}  // namespace

void multiply(const BlockedEllProduct& product, int kernel, Team& team) {
  with_accumulator_type(product.a.values.type, [&]<class T>(T) { multiply<T>(product, kernel, team); });
}

}  // namespace lacuna::host
