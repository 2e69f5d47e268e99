// The products that the reference takes entry by entry: of a matrix in CSR, and at a pattern's places.
#include <atomic>
#include <cmath>
#include <string>

#include "common/matrix.hpp"
#include "common/parallel.hpp"
#include "common/reference.hpp"

namespace lacuna::clients {
namespace {

const Csr& csr_of_item(const HostProduct& product, int64_t item) {
  return product.csr[product.csr.size() == 1 ? 0 : item];
}

struct Winner {
  int64_t entry = -1;
  double term = 0;
};

// Terms are compared as they are rounded, to the type in which a sum would be taken.
Winner winner_of(const HostProduct& product, int64_t item, int64_t row, int64_t col) {
  const Csr& csr = csr_of_item(product, item);
  const double sign = product.reduce == LACUNA_REDUCE_MAX ? 1 : -1;
  const lacuna_type type = product.b.type == LACUNA_F64 ? LACUNA_F64 : LACUNA_F32;
  Winner winner;
  for (int64_t entry = csr.pattern.offsets[row]; entry < csr.pattern.offsets[row + 1]; ++entry) {
    const double b = get(product.b, item, csr.pattern.columns[entry], col).real();
    const double term = round_to(type, csr.values[entry].real() * b);
    if (winner.entry < 0 || sign * term > sign * winner.term) winner = {entry, term};
  }
  return winner;
}

// The bound counts only the elements of B that a row's entries meet.
std::vector<Estimate> sum_row(const HostProduct& product, int64_t item, int64_t row, const std::vector<int64_t>& cols) {
  const Csr& csr = csr_of_item(product, item);
  const int64_t first = csr.pattern.offsets[row];
  const int64_t end = csr.pattern.offsets[row + 1];
  std::vector<Estimate> sums(cols.size());
  std::vector<double> b_squares(cols.size());
  double a_squares = 0;
  for (int64_t entry = first; entry < end; ++entry) {
    const Complex a = csr.values[entry];
    a_squares += std::norm(a);
    for (size_t j = 0; j < cols.size(); ++j) {
      const Complex b = get(product.b, item, csr.pattern.columns[entry], cols[j]);
      sums[j].value += a * b;
      b_squares[j] += std::norm(b);
    }
  }
  const double share = accumulation_error(product.accumulation, end - first);
  for (size_t j = 0; j < cols.size(); ++j) sums[j].error = share * std::sqrt(a_squares * b_squares[j]);
  if (product.reduce != LACUNA_REDUCE_MEAN || first == end) return sums;
  const auto count = static_cast<double>(end - first);
  for (Estimate& sum : sums) {
    sum = {sum.value / count, (sum.error + (3 * epilogue_roundoff(product) * std::abs(sum.value))) / count};
  }
  return sums;
}

}  // namespace

std::vector<Estimate> reduce_row(const HostProduct& product, int64_t item, int64_t row,
                                 const std::vector<int64_t>& cols) {
  if (product.reduce == LACUNA_REDUCE_SUM || product.reduce == LACUNA_REDUCE_MEAN) {
    return sum_row(product, item, row, cols);
  }
  std::vector<Estimate> terms;
  terms.reserve(cols.size());
  for (const int64_t col : cols) terms.push_back({winner_of(product, item, row, col).term});
  return terms;
}

Verdict judge_winners(const HostProduct& product, const lacuna_dense& winners) {
  const lacuna_index_type type = winners.type == carrier_of(LACUNA_INDEX_I64) ? LACUNA_INDEX_I64 : LACUNA_INDEX_I32;
  Verdict verdict;
  std::atomic<bool> failed = false;
  int64_t earlier_entries = 0;  // the library's batches are stacked in one array
  for (int64_t item = 0; item < winners.batch_count; ++item) {
    const int64_t entries = csr_of_item(product, item).pattern.entries();
    parallel_for(winners.rows, entries * winners.cols, [&](int64_t row) {
      for (int64_t col = 0; col < winners.cols && !failed; ++col) {
        const int64_t entry = winner_of(product, item, row, col).entry;
        const int64_t expected = entry < 0 ? -1 : earlier_entries + entry;
        const int64_t found = load_index(type, address(winners, item, row, col));
        if (found == expected || failed.exchange(true)) continue;
        verdict.fault = "the winner of D(" + std::to_string(row) + ", " + std::to_string(col) + ") of item " +
                        std::to_string(item) + " is " + std::to_string(found) + ", but should be " +
                        std::to_string(expected);
      }
    });
    if (product.csr.size() > 1) earlier_entries += entries;
  }
  return verdict;
}

Estimate sample_at(const HostProduct& product, int64_t item, const Place& place) {
  if (!place.is_used()) return {};
  Complex sum;
  double a_squares = 0;
  double b_squares = 0;
  for (int64_t i = 0; i < product.a.cols; ++i) {
    const Complex a = get(product.a, item, place.row, i);
    const Complex b = get(product.b, item, i, place.col);
    sum += a * b;
    a_squares += std::norm(a);
    b_squares += std::norm(b);
  }
  return {sum, accumulation_error(product.accumulation, product.a.cols) * std::sqrt(a_squares * b_squares)};
}

}  // namespace lacuna::clients
