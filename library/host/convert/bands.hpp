// A matrix of any layout as a list of entries, a band of rows at a time. Conversions read through this and write from
// it, so each layout needs one reader and one writer, and none holds more of its input than a band.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "formats/elements.hpp"
#include "formats/matrix.hpp"
#include "host/team.hpp"

namespace lacuna::host {

using formats::Element;
using formats::Elements;

struct Entry {
  int64_t row = 0;
  int64_t col = 0;
  Element value;
};

struct Band {
  int64_t item = 0;
  int64_t first_row = 0;
  int64_t end_row = 0;
  std::vector<Entry> entries;     // by row and then by column, with repeats added up
  int64_t stored = 0;             // their number before that
  std::optional<Entry> overflow;  // the first whose repeats add up to more than the type holds

  // Calls visit(index, entries) for each row of blocks that has any entries.
  template <class Visit>
  void for_each_block_row(int64_t block_size, const Visit& visit) {
    for (auto first = entries.begin(); first != entries.end();) {
      const int64_t index = first->row / block_size;
      auto end = first;
      while (end != entries.end() && end->row < (index + 1) * block_size) ++end;
      visit(index, std::span<Entry>(first, end));
      first = end;
    }
  }
};

// Visits bands, whose heights are multiples of unit, from many threads. What the first band to fail throws is thrown.
void for_each_band(const Matrix& matrix, bool keep_zeros, int64_t unit, Team& team,
                   const std::function<void(Band&)>& visit);

// The block columns that some entries lie in, ascending.
class BlockColumns {
 public:
  BlockColumns(std::span<const Entry> entries, int64_t block_size);

  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(columns_.size()); }
  [[nodiscard]] int64_t operator[](int64_t slot) const { return columns_[slot]; }
  // The slot of an entry's column. It is fastest for entries in their order.
  [[nodiscard]] int64_t slot_of(int64_t col);

 private:
  int64_t block_size_;
  std::vector<int64_t> columns_;
  int64_t last_slot_ = 0;
};

}  // namespace lacuna::host
