// One block's work: a band of rows, with a team for each, or a helper's share of the bands that are heavy.
#pragma once

#include "kernels/rows/lane.hpp"
#include "kernels/rows/share.hpp"

namespace lacuna::rows {

template <Operands Kind, Reading Way>
class RowsBlock {
  static constexpr bool is_plain = Way != Reading::any;
  static constexpr int run = is_plain ? run_entries(Kind) : 2;
  using Code = typename Numbers<Kind>::Code;
  using Entries = std::conditional_t<is_plain, PlainEntries<Code, Way>, AnyEntries<Code>>;
  using Count = typename Entries::Count;
  using Place = typename Entries::Place;
  using Accumulators = typename Lane<Kind, run>::Accumulators;
  using Tally = unsigned long long;  // of rows that were put off: their number, and above it their entries
  static constexpr Tally one_entry = 2 * team_threads;
  static constexpr int pass_runs = 4;  // that a group takes in the time that a pass needs to start

  // Rows that are multiplied together.
  struct Job {
    int64_t first_row;
    int rows;
    uint32_t item;
    uint32_t tile_col;
    uint32_t number;  // of the block, among those of its tile
  };

 public:
  struct Memory {
    typename Teams<Accumulators>::Memory teams;
    Path::Ends share;
    int has_heavy_end;     // of the share
    int has_heavy_middle;  // which takes bad offsets, since a heavy band is longer than a share
    Job job;               // here it holds no register while loads are in flight
    Tally tally;
    uint8_t put_off[team_threads];
  };

  LACUNA_DEVICE RowsBlock(const RowsArguments& parameter, Memory& memory) : parameter_(&parameter), memory_(&memory) {}

  LACUNA_DEVICE void multiply(uint32_t index) const {
    Job job{};
    job.number = parameter_->blocks.divide(index);
    job.tile_col = parameter_->tiles.divide(index);
    job.item = index;
    if (is_helper(job)) {
      arch::wait_for_earlier_kernels();
      if (arch::fresh_thread_index() == 0) memory_->has_heavy_end = memory_->has_heavy_middle = 0;
      Path(arguments(), job.item).find_ends(job.number, memory_->share);
      job.first_row = memory_->share.point[0].row;
      if (!has_heavy_band(job.item) || !finds_heavy_rows(job)) return;
    } else {
      job.first_row = int64_t{job.number - arguments().helpers} * arguments().band_rows;
      job.rows = std::min<int64_t>(arguments().m - job.first_row, arguments().band_rows);
    }
    do {
      multiply_rows(job);
      job = memory_->job;
      if (!is_helper(job)) return;
      job.first_row += job.rows;
      __syncthreads();
    } while (finds_heavy_rows(job));
  }

 private:
  [[nodiscard]] LACUNA_DEVICE const RowsArguments& arguments() const { return arch::fresh_arguments(*parameter_); }
  [[nodiscard]] LACUNA_DEVICE bool is_helper(const Job& job) const { return job.number < arguments().helpers; }

  // Then the row has its pass to itself.
  [[nodiscard]] LACUNA_DEVICE bool is_cut(const Job& job) const {
    const auto& [begin, end] = memory_->share.point;
    return is_helper(job) && ((job.first_row == begin.row && begin.inside != 0) || job.first_row == end.row);
  }

  [[nodiscard]] LACUNA_DEVICE bool is_heavy(uint32_t item, int64_t band_start) const {
    const RowsArguments& all = arguments();
    return all.is_heavy(all.a.start_of(item, band_start),
                        all.a.start_of(item, std::min(band_start + all.band_rows, all.m)));
  }

  // In the helper's share. Its threads look at all bands at once.
  [[nodiscard]] LACUNA_DEVICE bool has_heavy_band(uint32_t item) const {
    const auto& [begin, end] = memory_->share.point;
    if (begin.row == end.row && begin.entry == end.entry) return false;
    const int64_t band = arguments().band_rows;
    LACUNA_ROLLED
    for (int64_t row = (begin.row & -band) + arch::fresh_thread_index() * band; row < end.row + end.inside;
         row += team_threads * band) {
      if (!is_heavy(item, row)) continue;
      (row > begin.row && row + band <= end.row ? memory_->has_heavy_middle : memory_->has_heavy_end) = 1;
    }
    __syncthreads();
    return (memory_->has_heavy_end | memory_->has_heavy_middle) != 0;
  }

  // From the job's first row on.
  [[nodiscard]] LACUNA_DEVICE bool finds_heavy_rows(Job& job) const {
    const Path::Point& end = memory_->share.point[1];
    const int64_t band = arguments().band_rows;
    LACUNA_ROLLED
    while (job.first_row < end.row + end.inside) {
      const int64_t band_end = std::min((job.first_row & -band) + band, arguments().m);
      job.rows = is_cut(job) ? 1 : std::min(band_end, end.row) - job.first_row;
      if (is_heavy(job.item, job.first_row & -band)) return true;
      job.first_row = memory_->has_heavy_middle != 0 ? band_end : std::max(band_end, end.row & -band);
    }
    return false;
  }

  // Where the helper's part of a cut row begins, if the row itself does so here.
  [[nodiscard]] LACUNA_DEVICE int64_t start_of_part(const Job& job, int64_t row_start) const {
    const Path::Point& begin = memory_->share.point[0];
    return job.first_row == begin.row && begin.inside != 0 ? begin.entry : row_start;
  }

  // Each pass but the first takes the long rows that the one before has put off.
  LACUNA_DEVICE void multiply_rows(Job job) const {
    int rows = job.rows;
    Teams<Accumulators> teams(rows, arguments().lane_bits, memory_->teams);
    int own = std::min(teams.team(), rows - 1);
    Count all = -1;  // of the pass's entries
    for (;;) {
      if (arch::fresh_thread_index() == 0) {
        memory_->job = job;
        memory_->tally = 0;
      }
      const Lane<Kind, run> lane(arguments(), job.item, job.first_row + own, job.tile_col, teams.lane());
      const Entries entries(arguments(), job.item, job.first_row, own);
      if constexpr (is_plain) {
        if (arguments().prefetches && all < 0 && !is_helper(job)) {
          entries.prefetch(static_cast<float>(job.number - arguments().helpers) * team_threads +
                           arch::fresh_thread_index());
          lane.prefetch();
        }
      }
      const bool is_part = is_cut(job);
      __syncthreads();
      lane.wait_for_earlier_kernels(entries);
      const RowBounds<Place> bounds = entries.bounds_of(own, job.rows);
      if (!is_helper(job) && arguments().is_heavy(bounds.band_first, bounds.band_end)) return;
      bool is_bad = !arguments().is_range(bounds.first, bounds.end);
      auto first = static_cast<Count>(is_bad ? 0 : bounds.first);
      auto end = static_cast<Count>(is_bad ? 0 : bounds.end);
      if (is_part) {
        first = start_of_part(job, first);
        if (job.first_row == memory_->share.point[1].row) end = memory_->share.point[1].entry;
      }
      bool has_row = teams.team() < rows;
      if (has_row && is_long(teams, end - first, all < 0 ? bounds.band_end - bounds.band_first : all)) {
        has_row = false;
        if (teams.group() == 0 && teams.lane() == 0) put_off(own, end - first);
      }
      Accumulators acc = lane.multiply(entries, first, has_row ? end : first, teams.group(), teams.groups(), is_bad);
      if (is_bad) {
        Lane<Kind, run>::spoil(acc);
        report_bad_row(arguments().bad_row, memory_->job.item, memory_->job.first_row + own);
      }
      teams.add_up(acc);
      if (is_part) has_row = gathers(acc);
      if (has_row && teams.group() == 0 && !lane.stores_bare(acc)) store(own, acc);

      __syncthreads();
      rows = memory_->tally % one_entry;
      if (rows == 0) return;
      all = std::min<Tally>(memory_->tally / one_entry, arguments().a.entries + 1);
      job = memory_->job;
      teams = Teams<Accumulators>(rows, arguments().lane_bits, memory_->teams);
      own = memory_->put_off[std::min(teams.team(), rows - 1)];
      __syncthreads();
    }
  }

  LACUNA_DEVICE void store(int row, const Accumulators& acc) const {
    const Job& job = memory_->job;
    const int lane = Teams<Accumulators>(1, arguments().lane_bits, memory_->teams).lane();
    Lane<Kind, run>(arguments(), job.item, job.first_row + row, job.tile_col, lane).template store<!is_plain>(acc);
  }

  // Whether a row would keep the other teams waiting, where all rows together have so many entries. That is true of
  // fewer rows than half the teams, so theirs will be larger in a pass of their own. Only bad offsets give more
  // entries than there are, and then no row is put off, so that the passes end.
  [[nodiscard]] LACUNA_DEVICE bool is_long(const Teams<Accumulators>& teams, Count entries, Place all) const {
    return (entries - pass_runs * run * teams.groups()) / 2 > static_cast<Count>(all >> teams.team_bits()) &&
           all <= static_cast<Place>(arguments().a.entries);
  }

  // The order of the list varies, but no sum depends on it.
  LACUNA_DEVICE void put_off(int row, int64_t entries) const {
    memory_->put_off[atomicAdd(&memory_->tally, entries * one_entry + 1) % one_entry] = row;
  }

  [[nodiscard]] LACUNA_DEVICE bool gathers(Accumulators& acc) const {
    const Job& job = memory_->job;
    const int64_t first = start_of_part(job, arguments().a.start_of(job.item, job.first_row));
    const uint32_t tile = job.item * arguments().tiles.value() + job.tile_col;
    const uint32_t first_cut = tile * arguments().helpers;
    const RowPart part = Path(arguments(), job.item).part_of(job.first_row, first);
    const auto place_of = [&](int index) { return 2 * first_cut + part.slot_of(index); };
    return Teams<Accumulators>(1, arguments().lane_bits, memory_->teams)
        .gathers(acc, part.index, part.parts, place_of, first_cut + part.first_cut, arguments().output.workspace);
  }

  const RowsArguments* parameter_;
  Memory* memory_;
};

}  // namespace lacuna::rows
