// Finds the row of CSR that holds an entry. The offsets may hold anything, so the caller checks the answer.
#pragma once

#include <bit>

#include "arch/hints.hpp"
#include "kernels/memory.hpp"

namespace lacuna {

// An offset or index on its way from memory. A branch on its width would make AMD's waves await each load by itself.
class PendingIndex {
 public:
  LACUNA_DEVICE PendingIndex(const Indices& array, int64_t item, int64_t place) : array_(&array) {
    const std::byte* from = array.data + ((item * array.batch_stride + place) << (array.wide ? 3 : 2));
    low_ = arch::load_global<int32_t>(from);
    if (!arch::predicates_loads || array.wide) high_ = arch::load_global<uint32_t>(from + (array.wide ? 4 : 0));
  }

  // As Indices::from_base gives it.
  [[nodiscard]] LACUNA_DEVICE uint64_t value() const {
    const uint32_t high = array_->wide ? high_ : low_ >> 31;
    return array_->from_base(static_cast<int64_t>(uint64_t{high} << 32 | static_cast<uint32_t>(low_)));
  }

 private:
  const Indices* array_;
  int32_t low_;
  uint32_t high_ = 0;
};

struct EntryRange {
  uint64_t first;
  uint64_t end;

  [[nodiscard]] LACUNA_DEVICE bool is_sound(const SparseRows& a) const { return first <= end && end <= a.entries; }
  [[nodiscard]] LACUNA_DEVICE bool holds(uint64_t entry) const { return first <= entry && entry < end; }
};

// Of the rows from one up to another. The matrix has offsets.
LACUNA_DEVICE EntryRange entries_of(const SparseRows& a, int64_t item, int64_t row, int64_t end_row) {
  const PendingIndex first(a.offsets, item, row);
  const PendingIndex end(a.offsets, item, end_row);
  // The copies keep all the loads here, side by side, and out of the branches that use them.
  return {arch::fresh_copy(first.value()), arch::fresh_copy(end.value())};
}

// A block's threads probe rows at equal distances, and then do so again between the two that enclose the entry.
class RowSearch {
 public:
  using Memory = uint32_t[8];  // the answer of each round

  RowSearch() = default;
  // The answer may fall short of the row by less than 2^slack_bits, which saves a round or some probes.
  RowSearch(int64_t rows, int slack_bits) : rows_(rows), slack_bits_(slack_bits) {
    const int bits = std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(rows - 1))) - slack_bits, 0);
    rounds_ = ceil_div(bits, static_cast<int>(std::bit_width(team_threads - 1U)));
    probe_bits_ = rounds_ > 0 ? ceil_div(bits, rounds_) : 0;
  }

  // By all threads of the block. The memory must not be in use.
  [[nodiscard]] LACUNA_DEVICE int64_t find(const SparseRows& a, int64_t item, uint64_t entry, Memory& memory) const {
    const uint32_t thread = arch::fresh_thread_index();
    const uint32_t last = (1U << probe_bits_) - 1;
    int64_t row = 0;
    LACUNA_ROLLED
    for (int round = rounds_ - 1; round >= 0; --round) {
      const int shift = slack_bits_ + round * probe_bits_;
      const int64_t probe = row + (int64_t{thread} << shift);
      if (thread <= last && probe < rows_) {
        // The outer ends count as enclosing it, so that some thread answers even if the offsets are bad.
        const int64_t next = probe + (int64_t{1} << shift);
        const EntryRange range = entries_of(a, item, probe, std::min(next, rows_));
        const bool is_after_first = thread == 0 || range.first <= entry;
        const bool is_before_end = thread == last || next >= rows_ || entry < range.end;
        if (is_after_first && is_before_end) memory[round] = thread;
      }
      arch::lds_barrier();
      row += int64_t{memory[round]} << shift;
    }
    return row;
  }

 private:
  int64_t rows_ = 0;
  int slack_bits_ = 0;
  int rounds_ = 0;
  int probe_bits_ = 0;
};

}  // namespace lacuna
