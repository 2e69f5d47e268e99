// The rows of a valid CSR matrix, and how tasks share them.
#pragma once

#include <cstdint>

#include "common/search.hpp"
#include "formats/unstructured.hpp"

namespace lacuna::host {

// The offsets of one item.
class Rows {
 public:
  Rows(const CsrProduct& product, int64_t item)
      : offsets_(product.a.offsets), item_(item), count_(product.m), empty_(product.k == 0 || product.a.entries == 0) {}

  [[nodiscard]] int64_t start(int64_t row) const { return empty_ ? 0 : offsets_.at(item_, row); }
  [[nodiscard]] int64_t entries(int64_t first, int64_t end) const { return start(end) - start(first); }

  // The first row of a part, if all parts cost the same.
  [[nodiscard]] int64_t first_of(int64_t part, int64_t parts) const {
    if (part == 0 || part == parts) return part == 0 ? 0 : count_;
    const auto cost = [&](int64_t row) { return entries(0, row) + row * row_cost; };
    const int64_t before = ceil_div(cost(count_), parts) * part;
    return partition_point(count_, [&](int64_t row) { return cost(row) < before; });
  }

  // The first of these rows with more than length entries, or end. Such a row holds one of every length entries.
  [[nodiscard]] int64_t next_longer(int64_t first, int64_t end, int64_t length) const {
    while (entries(first, end) > length) {
      const int64_t probe = start(first) + length;
      const int64_t row =
          first + partition_point(end - first, [&](int64_t i) { return start(first + i + 1) <= probe; });
      if (entries(row, row + 1) > length) return row;
      first = row + 1;
    }
    return end;
  }

 private:
  static constexpr int64_t row_cost = 2;  // in entries

  Indices offsets_;
  int64_t item_;
  int64_t count_;
  bool empty_;
};

inline int64_t entries_of(const CsrProduct& product) {
  int64_t entries = 0;
  for (int64_t item = 0; item < product.batch; ++item) entries += Rows(product, item).entries(0, product.m);
  return entries;
}

// Calls visit with the array of one item, in its own type.
template <class Visit>
void with_array(const Indices& indices, int64_t item, const Visit& visit) {
  const int64_t first = item * indices.batch_stride;
  if (indices.wide) return visit(reinterpret_cast<const int64_t*>(indices.data) + first);
  visit(reinterpret_cast<const int32_t*>(indices.data) + first);
}

}  // namespace lacuna::host
