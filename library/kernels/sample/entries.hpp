// SDDMM entry by entry. Blocks take equal shares of the entries, however the rows fall. Each thread finds the row and
// column of one entry, groups of lanes multiply runs of entries along K, and the thread adds up its entry's lanes.
#pragma once

#include "common/search.hpp"
#include "kernels/operands/row_search.hpp"
#include "kernels/sample/dots.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::sample {

// A turn reads so many offsets. The search may fall short by half of them, and the other half is for the share's rows.
inline constexpr int window_offsets = 2 * team_threads;
inline constexpr int search_slack_bits = std::bit_width(team_threads - 1U);

struct EntryArguments : Arguments {
  Divisor blocks;  // of an item
  RowSearch search;
  int lane_bits;
  int share;
  int span;  // the entries of all turns
};

template <Operands Kind>
class EntryBlock {
  using Accumulator = typename Numbers<Kind>::Accumulator;
  using RunSums = typename Dots<Kind>::Sums;

  struct Progress {
    uint64_t first;  // entry of the turn
    uint64_t end;    // of the item
    int64_t row;     // of CSR, that no entry of the turn lies before
    int done;        // of the span
  };

 public:
  struct Memory {
    union {
      uint64_t window[window_offsets];
      // A line for each lane, padded so that the lanes of a group store to different banks.
      RunSums sums[team_threads * group_entries / run_entries + most_lanes];
    };
    Lines lines[team_threads];
    int8_t marks[team_threads];  // 0, or what stands in the place of the entry's column
    Progress progress;           // here it holds no register while loads are in flight
    RowSearch::Memory search;
  };

  LACUNA_DEVICE EntryBlock(const EntryArguments& parameter, Memory& memory, uint32_t index)
      : parameter_(&parameter), memory_(&memory), item_(index), number_(parameter.blocks.divide(item_)) {}

  LACUNA_DEVICE void sample() const {
    arch::wait_for_earlier_kernels();
    const EntryRange all = entries_of_item();
    Progress now{all.first + uint64_t{number_} * arguments().span, all.end, 0, 0};
    LACUNA_ROLLED
    while (now.first < now.end) {
      if (now.done == 0 && is_csr()) now.row = arguments().search.find(pattern(), item_, now.first, memory_->search);
      const int count = std::min<uint64_t>(now.end - now.first, arguments().share);
      locate(now, count);
      arch::lds_barrier();
      multiply(count);
      arch::lds_barrier();
      now = memory_->progress;
      store(now.first, count);
      arch::lds_barrier();
      now.first += arguments().share;
      now.done += arguments().share;
      // Only an item of a stacked batch can have more entries than its blocks take in one span each.
      if (now.done == arguments().span) {
        now.first += uint64_t{arguments().blocks.value() - 1} * arguments().span;
        now.done = 0;
      }
    }
    if (is_csr()) check_offsets();
  }

 private:
  [[nodiscard]] LACUNA_DEVICE const EntryArguments& arguments() const { return arch::fresh_arguments(*parameter_); }
  [[nodiscard]] LACUNA_DEVICE const SparseRows& pattern() const { return arguments().pattern.a; }
  [[nodiscard]] LACUNA_DEVICE bool is_csr() const { return pattern().block_size == 0; }
  [[nodiscard]] LACUNA_DEVICE int64_t row_length() const { return pattern().width * pattern().block_size; }

  [[nodiscard]] LACUNA_DEVICE EntryRange entries_of_item() const {
    const SparseRows& a = pattern();
    if (a.block_size != 0) return {0, a.entries};
    const EntryRange range = entries_of(a, item_, 0, arguments().m);
    return range.is_sound(a) ? range : EntryRange{0, a.entries};
  }

  // Leaves each entry's lines in shared memory.
  LACUNA_DEVICE void locate(const Progress& now, int count) const {
    const int thread = arch::fresh_thread_index();
    const uint64_t entry = now.first + std::min(thread, count - 1);
    int64_t row = 0;
    int64_t column = bad_column;
    if (is_csr()) {
      const EntryArguments& all = arguments();
      const SparseRows& a = all.pattern.a;
      const PendingIndex index(a.indices, item_, entry);
      const PendingIndex low(a.offsets, item_, std::min(now.row + thread, all.m));
      const PendingIndex high(a.offsets, item_, std::min(now.row + team_threads + thread, all.m));
      memory_->window[thread] = low.value();
      memory_->window[team_threads + thread] = high.value();
      arch::lds_barrier();
      if (finds_row(entry, now.row, row)) {
        if (index.value() < static_cast<uint64_t>(all.pattern.k)) column = static_cast<int64_t>(index.value());
        if (column == bad_column) report_bad_row(all.bad_row, item_, row);
      }
    } else {
      row = entry / row_length();
      column = arguments().column_at(item_, row, entry - row * row_length());
      if (column == bad_column) report_bad_row(arguments().bad_row, item_, row);
    }
    if (thread == count - 1) memory_->progress = {now.first, now.end, row, now.done};
    memory_->marks[thread] = std::min<int64_t>(column, 0);
    memory_->lines[thread] = {row * arguments().a.line_stride,
                              std::max<int64_t>(column, 0) * arguments().b.line_stride};
  }

  // False if bad offsets have misled the search. The row is one of the matrix even then.
  [[nodiscard]] LACUNA_DEVICE bool finds_row(uint64_t entry, int64_t first_row, int64_t& row) const {
    const uint64_t* window = memory_->window;
    const int64_t m = arguments().m;
    int place = 0;
    LACUNA_UNROLL
    for (int step = window_offsets / 2; step > 0; step /= 2) place += window[place + step] <= entry ? step : 0;
    row = std::min(first_row + place, m - 1);
    EntryRange range{window[place], window[std::min(place + 1, window_offsets - 1)]};
    if (place == window_offsets - 1) {  // after many empty rows
      row += partition_point(m - 1 - row, [&](int64_t i) { return pattern().start_of(item_, row + i + 1) <= entry; });
      range = entries_of(pattern(), item_, row, row + 1);
    }
    return range.holds(entry) && range.is_sound(pattern());
  }

  LACUNA_DEVICE void multiply(int count) const {
    const int lane_bits = arguments().lane_bits;
    LACUNA_ROLLED
    for (int first = 0; first * run_entries < count; first += team_threads >> lane_bits) {
      const unsigned thread = arch::fresh_thread_index();
      const int lane = thread & ((1 << lane_bits) - 1);
      const int run = first + (thread >> lane_bits);
      const Lines* lines = memory_->lines + run * run_entries;
      const RunSums sums = Dots<Kind>::of_run(arguments(), item_, lines, lane, lane_bits);
      memory_->sums[lane * (arguments().share / run_entries + 1) + run] = sums;
    }
  }

  LACUNA_DEVICE void store(uint64_t first, int count) const {
    const unsigned thread = arch::fresh_thread_index();
    if (static_cast<int>(thread) >= count) return;
    const int pitch = arguments().share / run_entries + 1;
    const RunSums* of_lane = memory_->sums + thread / run_entries;
    const auto part = [&](int lane) { return of_lane[lane * pitch].value[thread % run_entries]; };
    Accumulator sum = {};
    LACUNA_ROLLED
    for (int lane = 0; lane < 1 << arguments().lane_bits; lane += 4) {
      sum = sum + ((part(lane) + part(lane + 1)) + (part(lane + 2) + part(lane + 3)));
    }
    const int64_t line = is_csr() ? 0 : (first + thread) / row_length();
    store_value(arguments().output, item_, line, first + thread - line * row_length(), memory_->marks[thread], sum);
  }

  // A search sees few of them, and an entry that it fails to place has no row to name.
  LACUNA_DEVICE void check_offsets() const {
    LACUNA_ROLLED
    for (int64_t row = int64_t{number_} * team_threads + arch::fresh_thread_index(); row < arguments().m;
         row += int64_t{arguments().blocks.value()} * team_threads) {
      if (!entries_of(pattern(), item_, row, row + 1).is_sound(pattern()))
        report_bad_row(arguments().bad_row, item_, row);
    }
  }

  const EntryArguments* parameter_;
  Memory* memory_;
  uint32_t item_;
  uint32_t number_;  // among the item's blocks
};

}  // namespace lacuna::sample
