// COO and CSC into CSR, by a counting sort.
#include <algorithm>

#include "formats/elements.hpp"
#include "host/convert/converter.hpp"

namespace lacuna::host {
namespace {

// Calls visit(item, row, col, entry) in the order of the arrays.
template <class Visit>
void for_each_entry(const Matrix& matrix, const Visit& visit) {
  const auto* coo = std::get_if<Coo>(&matrix.arrays);
  for (int64_t item = 0; item < matrix.extents.batch; ++item) {
    if (coo != nullptr) {
      for (int64_t entry = 0; entry < coo->entries; ++entry) {
        visit(item, coo->rows.at(item, entry), coo->cols.at(item, entry), entry);
      }
      continue;
    }
    const Csr& columns = std::get<Csc>(matrix.arrays).transposed;
    for (int64_t col = 0; col < matrix.extents.cols && columns.entries > 0; ++col) {
      const int64_t end = columns.offsets.at(item, col + 1);
      for (int64_t entry = columns.offsets.at(item, col); entry < end; ++entry) {
        visit(item, columns.indices.at(item, entry), col, entry);
      }
    }
  }
}

}  // namespace

Csr HostConverter::sort_by_row(const Matrix& from, int64_t* permutation, Arena& result, Arena& scratch) {
  const auto* coo = std::get_if<Coo>(&from.arrays);
  const View values = coo != nullptr ? coo->values : std::get<Csc>(from.arrays).transposed.values;
  const int64_t rows = from.extents.rows;
  auto* next = scratch.array_of<int64_t>(from.extents.batch * rows + 1);
  std::fill_n(next, from.extents.batch * rows + 1, 0);
  for_each_entry(from, [&](int64_t item, int64_t row, int64_t, int64_t) { ++next[item * rows + row + 1]; });

  const Csr csr = csr_with_counts(from, next, {}, values.data != nullptr, result);
  const formats::Elements elements(from.type);
  for_each_entry(from, [&](int64_t item, int64_t row, int64_t col, int64_t entry) {
    const int64_t place = next[item * rows + row]++;
    const int64_t source = values.index(item, 0, entry);
    csr.indices.set(0, place, col);
    if (values.data != nullptr) elements.store(csr.values, place, elements.load(values, source));
    if (permutation != nullptr) permutation[place] = source;
  });
  return csr;
}

}  // namespace lacuna::host
