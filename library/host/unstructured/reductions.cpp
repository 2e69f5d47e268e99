#include "host/unstructured/reductions.hpp"

#include <algorithm>

#include "host/cpu.hpp"
#include "host/products.hpp"

namespace lacuna::host {
namespace {

// It has no branch, so that the loops around it are vectorised.
template <bool Least, class T>
LACUNA_INLINED inline bool beats(T term, T best) {
  const bool is_no_better = Least ? term >= best : term <= best;
  const bool is_number = best == best;  // NOLINT(misc-redundant-expression)
  return !is_no_better & is_number;
}

template <bool Least, class T>
LACUNA_INLINED inline void compete(T value, const T* __restrict b, uint32_t entry, int cols, T* __restrict best,
                                   uint32_t* __restrict winners) {
  for (int col = 0; col < cols; ++col) {
    const T term = value * b[col];
    const T held = best[col];
    const uint32_t holder = winners[col];
    const bool wins = beats<Least>(term, held);
    best[col] = wins ? term : held;
    winners[col] = wins ? entry : holder;
  }
}

template <class Body>
void run_with(int kernel, const Body& body) {
  if (kernel == avx512) return cpu::Avx512::run(body);
  if (kernel != portable) return cpu::Avx2::run(body);
  cpu::Portable::run(body);
}

}  // namespace

template <class T>
void pick_rows(int kernel, lacuna_reduce reduce, const Terms<T>& terms, int64_t first_entry, const int* starts,
               int rows, bool continues, Sums<T> best, Winners winners) {
  run_with(kernel, [&]() LACUNA_INLINED {
    const int cols = terms.cols;
    for (int row = 0; row < rows; ++row) {
      T* own = best.from_row(row).data;
      uint32_t* own_winners = winners.from_row(row).data;
      if (starts[row] == starts[row + 1]) std::fill_n(own, cols, T(0));
      for (int term = starts[row]; term < starts[row + 1]; ++term) {
        if (term + prefetch_distance < starts[rows]) {
          prefetch_bytes(terms.b + terms.b_rows[term + prefetch_distance] * terms.b_pitch, cols * sizeof(T));
        }
        const T value = terms.values[term];
        const T* b = terms.b + terms.b_rows[term] * terms.b_pitch;
        const auto entry = static_cast<uint32_t>(first_entry + term);
        if (term == starts[row] && (row > 0 || !continues)) {
          for (int col = 0; col < cols; ++col) own[col] = value * b[col];
          std::fill_n(own_winners, cols, entry);
        } else if (reduce == LACUNA_REDUCE_MIN) {
          compete<true>(value, b, entry, cols, own, own_winners);
        } else {
          compete<false>(value, b, entry, cols, own, own_winners);
        }
      }
    }
  });
}

template <class T>
void pick_between(lacuna_reduce reduce, int cols, T* best, uint32_t* winners, const T* later,
                  const uint32_t* later_winners) {
  for (int col = 0; col < cols; ++col) {
    if (reduce == LACUNA_REDUCE_MIN ? beats<true>(later[col], best[col]) : beats<false>(later[col], best[col])) {
      best[col] = later[col];
      winners[col] = later_winners[col];
    }
  }
}

template <class T>
void complete_row(const Call& call, const Block& row, int64_t entries, T* results, const uint32_t* winners) {
  if (call.reduce == LACUNA_REDUCE_MEAN && entries > 1) {
    for (int col = 0; col < row.cols; ++col) results[col] /= static_cast<T>(entries);
  }
  if (call.winners.data == nullptr) return;
  const Indices to = call.winners;  // copies, which no store can change
  const int64_t stride = call.winners_col_stride;
  const int64_t first = row.row * call.winners_row_stride + row.col * stride;
  for (int col = 0; col < row.cols; ++col)
    to.set(row.item, first + col * stride, entries > 0 ? int64_t{winners[col]} : -1);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define LACUNA_INSTANTIATE(T)                                                                                     \
  template void pick_rows(int, lacuna_reduce, const Terms<T>&, int64_t, const int*, int, bool, Sums<T>, Winners); \
  template void pick_between(lacuna_reduce, int, T*, uint32_t*, const T*, const uint32_t*);                       \
  template void complete_row(const Call&, const Block&, int64_t, T*, const uint32_t*)
// NOLINTEND(bugprone-macro-parentheses)
LACUNA_INSTANTIATE(float);
LACUNA_INSTANTIATE(double);

}  // namespace lacuna::host
