// Shares a matrix out among the helpers with no preparation. Its rows and entries lie along one path, on which each
// takes an equal stretch. A share's ends then move back to the start of their rows, so that helpers need no reduction.
// Only a long row is cut.
//
// Bad offsets must neither leave a row to no helper nor cut one into parts that never all arrive. So a search that sees
// offsets out of order stops at the start of its range. The ends still ascend from share to share, and every helper
// that reaches a row has seen the same good offsets on its way.
#pragma once

#include <bit>

#include "kernels/rows/arguments.hpp"
#include "kernels/rows/catalog.hpp"

namespace lacuna::rows {

// One of the parts that a row is cut into.
struct RowPart {
  int first_cut;  // the row's; no other row has it
  int parts;
  int index;

  // In the workspace, each cut has room for the part before it and the part after it.
  [[nodiscard]] LACUNA_DEVICE int slot_of(int part) const {
    return part == 0 ? 2 * first_cut : 2 * (first_cut + part) - 1;
  }
};

class Path {
 public:
  struct Point {
    int64_t row;
    int64_t entry;
    int64_t inside;  // 1 if that is not the row's first, else 0
  };

  struct Ends {
    Point point[2];
    int is_lost[2];
  };

  LACUNA_DEVICE Path(const RowsArguments& arguments, uint32_t item)
      : arguments_(&arguments), item_(item), first_(arguments.a.start_of(item, 0)) {}

  // Each half of the block finds one end of the share, and leaves it in shared memory.
  LACUNA_DEVICE void find_ends(uint32_t share, Ends& ends) const {
    constexpr int probes = team_threads / 2;
    constexpr int probe_bits = std::bit_width(probes - 1U);
    const unsigned thread = arch::fresh_thread_index();
    const bool leads = thread % probes == 0;
    share += thread / probes;
    Point& end = ends.point[thread / probes];
    int& is_lost = ends.is_lost[thread / probes];
    const int64_t m = arguments_->m;
    const int64_t target = share * arguments_->share_length;
    const bool is_last = share == arguments_->helpers;
    if (leads) is_lost = is_last ? 1 : 0;  // the last end needs no search
    __syncthreads();
    int64_t row = is_last ? m : 0;
    LACUNA_ROLLED
    for (int shift = (63 - __builtin_clzll(m)) / probe_bits * probe_bits; shift >= 0; shift -= probe_bits) {
      row += int64_t{thread % probes} << shift;
      const int64_t next = row + (int64_t{1} << shift);
      const uint64_t first = arguments_->a.start_of(item_, std::min(row, m));
      const uint64_t last = arguments_->a.start_of(item_, std::min(next, m));
      if (!arguments_->is_range(first, last)) is_lost = 1;
      __syncthreads();
      if (is_lost != 0) {
        if (leads) end = {row, 0, 0};
      } else if (const int64_t here = position_at(row, first);
                 row <= m && here <= target && (next > m || position_at(next, last) > target)) {
        end = shift > 0 ? Point{row, 0, 0} : cut_in(row, here, last - first, share);
      }
      __syncthreads();
      row = end.row;
    }
  }

  // Of the part that begins with this entry.
  [[nodiscard]] LACUNA_DEVICE RowPart part_of(int64_t row, int64_t entry) const {
    const int64_t start = position_of(row);
    const int first = share_at(start);
    return {first + 1, share_at(position_of(row + 1) - row_weight - 1) - first + 1,
            share_at(position_at(row, entry)) - first};
  }

 private:
  [[nodiscard]] LACUNA_DEVICE int64_t position_at(int64_t row, uint64_t entry) const {
    return static_cast<int64_t>(entry) - first_ + row_weight * row;
  }

  [[nodiscard]] LACUNA_DEVICE int64_t position_of(int64_t row) const {
    return position_at(row, arguments_->a.start_of(item_, row));
  }

  [[nodiscard]] LACUNA_DEVICE int share_at(uint64_t position) const { return position / arguments_->share_length; }

  // The row's start, or its last cut that is not past the share's start.
  [[nodiscard]] LACUNA_DEVICE Point cut_in(int64_t row, int64_t start, int64_t entries, uint32_t share) const {
    int64_t passed = 0;
    if (entries > longest_uncut) {
      const uint32_t last = share_at(start + entries - 1);
      const int64_t cut = (share < last ? share : last) * arguments_->share_length;
      if (cut > start) passed = cut - start;
    }
    return {row, start + first_ - row_weight * row + passed, passed > 0 ? 1 : 0};
  }

  const RowsArguments* arguments_;
  uint32_t item_;
  int64_t first_;  // entry
};

}  // namespace lacuna::rows
