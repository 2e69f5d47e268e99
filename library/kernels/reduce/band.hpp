// The entries that a block reduces, numbered from 0 by their positions: a band's rows without what was cut off them, or
// one stretch's part of a row.
#pragma once

#include "kernels/reduce/arguments.hpp"
#include "kernels/shared/bad_rows.hpp"

namespace lacuna::reduce {

// It lies in shared memory. All threads of the block read it in together.
struct Band {
  struct Row {
    EntryRange entries;
    uint32_t first_stretch;  // that holds a part of it
    uint32_t stretches;
    uint8_t first_group;  // that has one of its positions
    uint8_t last_group;
    bool is_bad;
    bool stays_whole;
  };

  Row rows[most_band_rows];
  uint64_t starts[most_band_rows + 1];  // the first position of each row
  int64_t first_row;
  int count;
  bool is_irregular[team_threads / 32];
  RowSearch::Memory search;

  // The last row that begins at this position or before it.
  [[nodiscard]] LACUNA_DEVICE int row_at(uint64_t position) const {
    const int last = count - 1;
    int row = 0;
    LACUNA_UNROLL
    for (int step = most_band_rows / 2; step > 0; step /= 2) {
      const int next = std::min(row + step, last);
      row = starts[next] <= position ? next : row;
    }
    return row;
  }

  LACUNA_DEVICE void read_rows(const ReduceArguments& arguments, uint32_t item, uint32_t tile, uint32_t number) {
    const int thread = arch::fresh_thread_index();
    const SparseRows& a = arguments.a;
    const int64_t top = int64_t{number} * arguments.band_rows;
    const int own_rows = std::min<int64_t>(arguments.m - top, arguments.band_rows);
    bool is_odd = false;
    if (thread < own_rows) {
      EntryRange own{0, 0};
      uint64_t origin = 0;
      if (a.entries > 0) {
        const PendingIndex first(a.offsets, item, top);
        own = entries_of(a, item, top + thread, top + thread + 1);
        origin = first.value();
      }
      const bool is_bad = !own.is_sound(a);
      if (is_bad) report_bad_row(arguments.bad_row, item, top + thread);
      rows[thread] = {is_bad ? EntryRange{0, 0} : own, 0, 0, 0, 0, is_bad, false};
      starts[thread + 1] = own.end - origin;
      is_odd = is_bad || (arguments.stretches > 0 && own.end - own.first > shortest_stretch);
    }
    is_odd = arch::any_lane(is_odd);
    if (thread % 32 == 0) is_irregular[thread / 32] = is_odd;
    if (thread == 0) begin(top, own_rows);
    arch::lds_barrier();
    static_assert(most_band_rows <= 2 * 32);
    if (is_irregular[0] || is_irregular[1]) number_anew(arch::fresh_arguments(arguments), item, tile);
  }

  // False if the stretch begins in no row that is cut.
  [[nodiscard]] LACUNA_DEVICE bool reads_stretch(const ReduceArguments& arguments, uint32_t item, uint32_t tile,
                                                 uint32_t number) {
    const Stretches stretches(arguments, item, tile);
    if (!stretches.has(number)) return false;
    const uint64_t first = stretches.start_of(number);
    const int64_t row = arguments.search.find(arguments.a, item, first, search);
    const EntryRange entries = entries_of(arguments.a, item, row, row + 1);
    const bool is_cut = stretches.cut(entries) && entries.holds(first);
    if (arch::fresh_thread_index() == 0) {
      stretches.row_of(number) = is_cut ? row : -1;
      rows[0] = {{first, std::min(entries.end, stretches.start_of(number + 1))}, 0, 0, 0, 0, false, false};
      starts[1] = rows[0].entries.end - first;
      begin(row, 1);
    }
    arch::lds_barrier();
    return is_cut;
  }

 private:
  LACUNA_DEVICE void begin(int64_t top, int own_rows) {
    starts[0] = 0;
    first_row = top;
    count = own_rows;
  }

  // For a band with bad or long rows, whose positions are not just its offsets.
  LACUNA_DEVICE void number_anew(const ReduceArguments& arguments, uint32_t item, uint32_t tile) {
    const int thread = arch::fresh_thread_index();
    uint64_t own = thread < count ? rows[thread].entries.end - rows[thread].entries.first : 0;
    if (arguments.stretches > 0) {
      const Stretches stretches(arguments, item, tile);
      // Bad offsets elsewhere may have led a stretch to another row.
      LACUNA_ROLLED
      for (int row = 0; row < count; ++row) {
        const EntryRange entries = rows[row].entries;
        if (!stretches.cut(entries)) continue;
        LACUNA_ROLLED
        for (uint32_t s = stretches.from(entries.first) + thread; stretches.start_of(s) < entries.end;
             s += team_threads) {
          if (stretches.row_of(s) != first_row + row) rows[row].stays_whole = true;
        }
      }
      arch::lds_barrier();
      if (thread < count && stretches.cut(rows[thread].entries) && !rows[thread].stays_whole) {
        Row& row = rows[thread];
        row.first_stretch = stretches.from(row.entries.first);
        row.stretches = stretches.from(row.entries.end) - row.first_stretch;
        own = stretches.start_of(row.first_stretch) - row.entries.first;
      }
    }
    if (thread < count) starts[thread + 1] = own;
    arch::lds_barrier();
    if (thread == 0) {
      LACUNA_ROLLED
      for (int row = 0; row < count; ++row) starts[row + 1] += starts[row];
    }
    arch::lds_barrier();
  }
};

}  // namespace lacuna::reduce
