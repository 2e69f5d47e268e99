// The CSR product, with any reduction. Tasks get rows with equal shares of the entries, and a row too long for a share
// is split.
#include <algorithm>
#include <cstdint>
#include <functional>

#include "host/lanes.hpp"
#include "host/unstructured/reductions.hpp"
#include "host/unstructured/rows.hpp"
#include "host/unstructured/strips.hpp"

namespace lacuna::host {
namespace {

constexpr int64_t least_long_row = 1 << 14;

template <class T>
const T* first_of_item(const View& view, int64_t item) {
  return reinterpret_cast<const T*>(view.data) + item * view.batch_stride;
}

// With a vector for B, staging the terms would cost as much as summing them.
template <int Base, class T, class Offset, class Index>
void sum_vector(const Offset* offsets, int rows, const Index* indices, const T* values, const T* b, Sums<T> sums) {
  int64_t entry = offsets[0] - Base;
  for (int row = 0; row < rows; ++row) {
    T sum{};
    for (const int64_t end = offsets[row + 1] - Base; entry < end; ++entry) {
      OneLane<T>::multiply_add(sum, values[entry], b[int64_t{indices[entry]} - Base]);
    }
    *sums.from_row(row).data = sum;
  }
}

// The same for a few columns, in passes of Cols. The bits are those that the staged terms give.
template <int Cols, class T, class Offset, class Index>
void sum_columns(const Offset* offsets, int rows, const Index* indices, int64_t base, Terms<T> terms, Sums<T> sums) {
  if (terms.cols >= Cols) {
    int64_t entry = offsets[0] - base;
    for (int row = 0; row < rows; ++row) {
      T sum[Cols] = {};
      for (const int64_t end = offsets[row + 1] - base; entry < end; ++entry) {
        const T* b = terms.b + (indices[entry] - base) * terms.b_pitch;
        for (int col = 0; col < Cols; ++col) OneLane<T>::multiply_add(sum[col], terms.values[entry], b[col]);
      }
      std::copy_n(sum, Cols, sums.from_row(row).data);
    }
    terms.b += Cols;
    terms.cols -= Cols;
    sums.data += Cols;
  }
  if constexpr (Cols > 1) sum_columns<Cols - 1>(offsets, rows, indices, base, terms, sums);
}

template <class T>
class Multiplier {
 public:
  Multiplier(const CsrProduct& product, int64_t entries, int kernel, Team& team)
      : product_(&product),
        kernel_(kernel),
        long_row_(std::max(least_long_row, entries / long_row_pieces)),
        strips_(product, static_cast<double>(entries), kernel, team) {}

  void multiply() const {
    bool has_long_rows = false;
    for (int64_t item = 0; item < product_->batch; ++item) {
      const Rows rows(*product_, item);
      const int64_t m = product_->m;
      for (int64_t row = 0; (row = rows.next_longer(row, m, long_row_)) < m; ++row) {
        for (int64_t index = 0; index < strips_.across(); ++index) split_row(strips_.strip(item, index), row);
        has_long_rows = true;
      }
    }
    // The parts that a long row falls in have nothing left to do, so the others must be small.
    const int64_t parts = strips_.parts() * (has_long_rows && strips_.threads() > 1 ? 16 : 1);
    strips_.for_each_part(parts, [&](const Strip& strip, int64_t part, Scratch& scratch) {
      const Rows rows(*product_, strip.item);
      multiply_rows(strip, rows.first_of(part, parts), rows.first_of(part + 1, parts), scratch);
    });
  }

 private:
  using Scratch = StripScratch<T>;

  // All but the long ones.
  void multiply_rows(const Strip& strip, int64_t first, int64_t end, Scratch& scratch) const {
    const Rows rows(*product_, strip.item);
    const RowsOfB<T> b = strips_.rows_of_b(strip, rows.entries(first, end), scratch);
    while (first < end) {
      const int64_t stop = rows.next_longer(first, end, long_row_);
      strips_.write_rows(strip, first, stop, scratch, [&](int64_t top, int count, Sums<T> sums) {
        const Winners winners{scratch.winners, strip.cols};
        if (picks() || !sums_directly(strip.item, top, count, b, sums)) {
          reduce_entries(strip.item, count, [&](int row) { return rows.start(top + row); }, b, sums, winners, scratch);
        }
        complete(strip, top, count, sums, winners);
      });
      first = stop + 1;
    }
  }

  [[nodiscard]] lacuna_reduce reduce() const { return product_->call.reduce; }
  [[nodiscard]] bool picks() const { return reduce() == LACUNA_REDUCE_MAX || reduce() == LACUNA_REDUCE_MIN; }

  // What is left to do before the epilogue.
  void complete(const Strip& strip, int64_t top, int count, Sums<T> sums, Winners winners) const {
    if (reduce() == LACUNA_REDUCE_SUM) return;
    const Rows rows(*product_, strip.item);
    for (int row = 0; row < count; ++row) {
      if constexpr (is_real<T>) {
        complete_row(product_->call, {strip.item, top + row, strip.col, 1, strip.cols},
                     rows.entries(top + row, top + row + 1), sums.from_row(row).data, winners.from_row(row).data);
      }
    }
  }

  // Returns false if the terms have to be staged.
  [[nodiscard]] bool sums_directly(int64_t item, int64_t top, int rows, const RowsOfB<T>& b, Sums<T> sums) const {
    if (is_plain_vector_product()) {
      sum_plain_vector(item, top, rows, sums);
      return true;
    }
    if constexpr (is_real<T>) {
      if (has_few_plain_columns(b)) {
        sum_few_columns(item, top, rows, b, sums);
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool is_plain_vector_product() const {
    const Csr& a = product_->a;
    return product_->n == 1 && product_->k > 0 && product_->b.row_stride == 1 && has_plain_rows<T>(product_->b, 1) &&
           a.entries > 0 && a.values.data != nullptr;
  }

  void sum_plain_vector(int64_t item, int64_t top, int rows, Sums<T> sums) const {
    const Csr& a = product_->a;
    const T* values = first_of_item<T>(a.values, item);
    const T* b = first_of_item<T>(product_->b, item);
    with_array(a.offsets, item, [&](const auto* offsets) {
      with_array(a.indices, item, [&](const auto* indices) {
        if (a.indices.base == 1) return sum_vector<1>(offsets + top, rows, indices, values, b, sums);
        sum_vector<0>(offsets + top, rows, indices, values, b, sums);
      });
    });
  }

  // Too few to fill a vector of AVX2.
  [[nodiscard]] bool has_few_plain_columns(const RowsOfB<T>& b) const {
    const Csr& a = product_->a;
    return product_->n < 32 / int{sizeof(T)} && product_->k > 0 && a.entries > 0 && a.values.data != nullptr &&
           size_of(a.values.type) == sizeof(T) && b.is_whole();
  }

  void sum_few_columns(int64_t item, int64_t top, int rows, const RowsOfB<T>& b, Sums<T> sums) const {
    const Csr& a = product_->a;
    const Terms<T> terms = b.terms(first_of_item<T>(a.values, item), 0);
    with_array(a.offsets, item, [&](const auto* offsets) {
      with_array(a.indices, item, [&](const auto* indices) {
        sum_columns<sizeof(T) == 4 ? 4 : 3>(offsets + top, rows, indices, a.indices.base, terms, sums);
      });
    });
  }

  // The pieces and the order of their sum depend on the row alone, whatever the number of threads.
  void split_row(const Strip& strip, int64_t row) const {
    const Rows rows(*product_, strip.item);
    const int64_t length = rows.entries(row, row + 1);
    const Sums<T> pieces{strips_.own_scratch().pieces, strip.cols};
    const Winners winners{strips_.own_scratch().winners, strip.cols};
    const int tasks = std::min(strips_.threads(), long_row_pieces);
    strips_.for_each(tasks, [&](int64_t task, Scratch& scratch) {
      const int64_t first = task * long_row_pieces / tasks;
      const int64_t end = (task + 1) * long_row_pieces / tasks;
      const auto start = [&](int piece) { return rows.start(row) + length * (first + piece) / long_row_pieces; };
      reduce_entries(strip.item, end - first, start, strips_.rows_of_b(strip, length / tasks, scratch),
                     pieces.from_row(first), winners.from_row(first), scratch);
    });
    strips_.write_rows(strip, row, row + 1, strips_.own_scratch(), [&](int64_t /*top*/, int /*count*/, Sums<T> sums) {
      std::copy_n(pieces.data, strip.cols, sums.data);
      for (int piece = 1; piece < long_row_pieces; ++piece) {
        const T* next = pieces.from_row(piece).data;
        if (!picks()) {
          std::transform(sums.data, sums.data + strip.cols, next, sums.data, std::plus());
        } else if constexpr (is_real<T>) {
          pick_between(reduce(), strip.cols, sums.data, winners.data, next, winners.from_row(piece).data);
        }
      }
      complete(strip, row, 1, sums, winners);
    });
  }

  // Row i of the sums gets the entries from start(i) up to start(i + 1), as many at a time as the scratch holds.
  template <class Start>
  void reduce_entries(int64_t item, int rows, const Start& start, const RowsOfB<T>& b, Sums<T> sums, Winners winners,
                      Scratch& scratch) const {
    const int64_t end = start(rows);
    int64_t first = start(0);
    for (int row = 0; row < rows;) {
      const auto count = static_cast<int>(std::min<int64_t>(b.capacity(), end - first));
      const bool continues = start(row) < first;
      int whole = 0;
      scratch.starts[0] = 0;
      for (int64_t next = 0; row + whole < rows && (next = start(row + whole + 1) - first) <= count;) {
        scratch.starts[++whole] = static_cast<int>(next);
      }
      const bool is_cut = scratch.starts[whole] < count;
      if (is_cut) scratch.starts[whole + 1] = count;
      const Terms<T> terms = load_terms(item, first, count, b, scratch);
      const int begun = whole + (is_cut ? 1 : 0);
      if (!picks()) {
        sum_rows(kernel_, terms, scratch.starts, begun, continues, sums.from_row(row));
      } else if constexpr (is_real<T>) {
        pick_rows(kernel_, reduce(), terms, first, scratch.starts, begun, continues, sums.from_row(row),
                  winners.from_row(row));
      }
      row += whole;
      first += count;
    }
  }

  Terms<T> load_terms(int64_t item, int64_t first, int count, const RowsOfB<T>& b, Scratch& scratch) const {
    const Csr& a = product_->a;
    if (count == 0) return b.terms(scratch.values, 0);
    with_array(a.indices, item, [&, base = int64_t{a.indices.base}](const auto* indices) {
      for (int i = 0; i < count; ++i) scratch.b_rows[i] = indices[first + i] - base;
    });
    if (a.values.data != nullptr && has_plain_rows<T>(a.values, count)) {
      return b.terms(first_of_item<T>(a.values, item) + first, count);
    }
    load_values(a.values, {item, 0, first, 1, count}, scratch.values, 0);
    return b.terms(scratch.values, count);
  }

  const CsrProduct* product_;
  int kernel_;
  int64_t long_row_;  // a row with more entries is split
  Strips<T, Csr> strips_;
};

}  // namespace

void multiply(const CsrProduct& product, int kernel, Team& team) {
  with_accumulator_type(product.a.values.type,
                        [&]<class T>(T) { Multiplier<T>(product, entries_of(product), kernel, team).multiply(); });
}

}  // namespace lacuna::host
