// One thread's columns of a row: it walks some of the row's entries, and sums their products.
#pragma once

#include "kernels/operands/numbers.hpp"
#include "kernels/rows/catalog.hpp"
#include "kernels/rows/entries.hpp"
#include "kernels/shared/bad_rows.hpp"
#include "kernels/shared/precise_epilogue.hpp"
#include "kernels/shared/recompute.hpp"
#include "kernels/shared/teams.hpp"

namespace lacuna::rows {

template <Operands Kind, int InFlight>
class Lane {
  using Code = typename Numbers<Kind>::Code;
  using Accumulator = typename Numbers<Kind>::Accumulator;
  static constexpr int columns = lane_columns(Kind);
  static constexpr int piece_columns = rows::piece_columns(Kind);
  static constexpr int pieces = columns / piece_columns;

 public:
  // Integers have no NaN to carry a bad index to the store, so one more sum counts those.
  using Accumulators = LaneAccumulators<Accumulator, columns + (std::is_integral_v<Accumulator> ? 1 : 0)>;
  static_assert(sizeof(typename Teams<Accumulators>::Slot) <= lane_accumulator_bytes(Kind));

  LACUNA_DEVICE static void spoil(Accumulators& acc) {
    LACUNA_UNROLL
    for (Accumulator& sum : acc.value) {
      if constexpr (std::is_integral_v<Accumulator>) {
        sum = 1;
      } else {
        sum = number_of<Accumulator>(NAN, NAN);
      }
    }
  }

  // It touches no memory, and so does what it can before earlier kernels have ended.
  LACUNA_DEVICE Lane(const RowsArguments& arguments, uint32_t item, int64_t row, uint32_t tile_col, int lane)
      : arguments_(&arguments),
        item_(item),
        row_(row),
        col_((int64_t{tile_col} * columns << arguments.lane_bits) + lane * piece_columns),
        count_(count_from(col_)),
        b_(arch::in_register(arguments.b.data + arguments.b.index(item, 0, col_) * code_bytes)),
        d_(arch::in_register(arguments.output.d.data + (arguments.output.d.index(item, row, 0) + col_) * code_bytes)) {}

  // In most square matrices a row needs B's row of the same number, or its neighbours do.
  LACUNA_DEVICE void prefetch() const {
    if (count_ == 0 || row_ >= arguments_->k) return;
    const std::byte* own = b_ + row_ * arguments_->b_row_bytes;
    arch::prefetch_to_cache(own);
    if constexpr (pieces == 2) arch::prefetch_to_cache(own + piece_distance());
  }

  template <class Entries>
  LACUNA_DEVICE void wait_for_earlier_kernels(const Entries& entries) const {
    entries.wait_for_earlier_kernels(b_, d_);
  }

  // The groups of a team take turns at runs of the row's entries. An index outside B sets is_bad.
  template <class Entries, class Count>
  [[nodiscard]] LACUNA_DEVICE Accumulators multiply(const Entries& entries, Count first, Count end, int group,
                                                    int groups, bool& is_bad) const {
    constexpr int narrow_run = (InFlight + 1) / 2;
    if (count_ == 0) end = first;
    entries.hold_arguments();
    if (!arguments_->b_is_wide) {
      arch::hold_arguments(arguments_->b.col_stride, arguments_->jump);
      const auto load = [&](auto column, bool loads, NarrowColumns& to) {
        if (loads) to = load_narrow(entries.b_row(b_, column));
      };
      return walk<narrow_run, NarrowColumns>(entries, first, end, group, groups, is_bad, load);
    }
    const std::byte* second = pieces == 2 ? arch::in_register(b_ + piece_distance()) : b_;
    const auto load = [&](auto column, bool loads, Columns& to) {
      LACUNA_UNROLL
      for (int i = 0; i < pieces; ++i) {
        const std::byte* from = entries.b_row(i == 0 ? b_ : second, column);
        if (loads) to.piece[i] = arch::load_global<Piece>(from);
      }
    };
    return walk<InFlight, Columns>(entries, first, end, group, groups, is_bad, load);
  }

  // store() would take longer than a short row does. False if D needs it.
  [[nodiscard]] LACUNA_DEVICE bool stores_bare(const Accumulators& acc) const {
    if constexpr (std::is_same_v<Accumulator, float> && sizeof(Code) > 1) {
      if (arguments_->d_is_bare && count_ == columns) {
        store_bare(acc);
        return true;
      }
    }
    return false;
  }

  template <bool MayRecompute>
  LACUNA_DEVICE void store(const Accumulators& acc) const {
    if (count_ == 0) return;
    Accumulator run[run_length] = {};
    LACUNA_UNROLL
    for (int i = 0; i < columns; ++i) run[i] = acc.value[i];
    const Run place{item_, row_, col_, 1, arguments_->jump, count_};
    if constexpr (std::is_integral_v<Accumulator>) {
      if (acc.value[columns] != 0) return store_nan(arguments_->output, place);
    }
    if constexpr (MayRecompute) recompute_non_finite(*arguments_, place, run);
    finish_run<b_bytes(Kind) == 1>(arch::fresh_arguments(*arguments_).output, place, run);
  }

 private:
  static constexpr int64_t code_bytes = sizeof(Code);
  using Piece = Words<piece_columns * code_bytes / 4>;

  template <class Element>
  struct Codes {
    Element code[columns];
  };
  struct Columns {
    Piece piece[pieces];
  };
  // To pack a code into a part of a register would await its load.
  static constexpr bool packs_narrow = arch::predicates_loads || code_bytes >= 4;
  using NarrowColumns = std::conditional_t<packs_narrow, Columns, Codes<uint32_t>>;

  [[nodiscard]] LACUNA_DEVICE int count_from(int64_t col) const {
    const int left = std::min<int64_t>(arguments_->n - col, 2 * team_threads);
    return std::clamp(left, 0, +piece_columns) +
           (pieces == 2 ? std::clamp(left - arguments_->jump, 0, +piece_columns) : 0);
  }

  // A lane that has one piece only loads it twice.
  [[nodiscard]] LACUNA_DEVICE int piece_distance() const {
    return count_ == columns ? arguments_->jump * code_bytes : 0;
  }

  [[nodiscard]] LACUNA_DEVICE NarrowColumns load_narrow(const std::byte* from) const {
    const int64_t apart = arguments_->b.col_stride * code_bytes;
    Codes<std::conditional_t<packs_narrow, Code, uint32_t>> codes = {};
    LACUNA_UNROLL
    for (int i = 0; i < columns; ++i) {
      if (i < count_) codes.code[i] = arch::load_global<Code>(from);
      from += i == 3 ? (arguments_->jump - 3) * apart : apart;
    }
    return bits_as<NarrowColumns>(codes);
  }

  // While B's rows for one run are on their way, so is the next run. Where loads cannot be predicated, an entry that
  // does not count loads B's first row, and both factors are then replaced by zeros, since either may be infinite.
  template <int Length, class Loaded, class Entries, class Count, class Load>
  [[nodiscard]] LACUNA_DEVICE Accumulators walk(const Entries& entries, Count begin, Count end, int group, int groups,
                                                bool& is_bad, Load load) const {
    // Converting 16-bit numbers leaves no instructions to spare, so the middle of a long row has a loop that minds no
    // end.
    constexpr bool may_be_long = Entries::reads_whole_runs && code_bytes == 2 && Length == InFlight;
    constexpr bool aligns = may_be_long && Entries::aligns_runs;
    constexpr bool selects = !arch::predicates_loads;
    const int step = groups * Length;
    Count first = begin + group * Length;
    if constexpr (aligns) first -= begin < end ? begin & (Length - 1) : 0;
    Accumulators acc = {};
    typename Entries::Entry run[Length];
    LACUNA_UNROLL
    for (auto& entry : run) entry = entries.in_first_column();
    Loaded loaded[Length] = {};
    using Held = std::conditional_t<std::is_same_v<Loaded, Columns>, Code, uint32_t>;
    // Two cheap instructions for each entry keep its load inside B, and the verdict waits for the row's end.
    using Place = typename Entries::Place;
    const auto last_column = static_cast<Place>(arguments_->k - 1);
    Place highest = 0;
    const auto run_start = [&] {
      return Entries::moves_runs_back ? std::min(first, std::max<Count>(end, Length) - Length) : first;
    };
    const auto is_own = [&](int i) {
      const Count start = run_start();
      return i < end - start && (!aligns || i >= begin - start) && (!Entries::moves_runs_back || i >= first - start);
    };
    const auto advance = [&](bool is_steady, auto read_next) {
      Accumulator values[Length];
      bool counts[Length];
      const auto select = [&](int i, auto&... numbers) {
        if (selects && !is_steady) ((numbers = arch::zero_unless(counts[i], numbers)), ...);
      };
      LACUNA_UNROLL
      for (int i = 0; i < Length; ++i) {
        counts[i] = (is_steady || is_own(i)) && entries.counts(run[i]);
        Place column = entries.column_of(run[i]);
        select(i, column);
        // Past the row's end, an entry that was read before is judged again. An aligned run begins in another row.
        if (selects || (aligns ? counts[i] : entries.counts(run[i]))) highest = std::max(highest, column);
        load(std::min(column, last_column), selects || counts[i], loaded[i]);
      }
      LACUNA_UNROLL
      for (int i = 0; i < Length; ++i) {
        values[i] = entries.has_values() ? Numbers<Kind>::value_of(run[i].value, arguments_->a.values)
                                         : number_of<Accumulator>(1);
      }
      first += step;
      read_next();
      LACUNA_UNROLL
      for (int i = 0; i < Length; ++i) {
        select(i, loaded[i], values[i]);
        const auto codes = bits_as<Codes<Held>>(loaded[i]);
        LACUNA_UNROLL
        for (int j = 0; j < columns; ++j) {
          const Accumulator sum =
              multiply_add(values[i], Numbers<Kind>::value_of(codes.code[j], arguments_->b), acc.value[j]);
          if (selects || counts[i]) acc.value[j] = sum;
        }
      }
    };
    const auto read_rest = [&] {
      if constexpr (Entries::moves_runs_back) {
        entries.read_whole(run, run_start());
      } else {
        entries.read(run, first, end - first);
      }
    };
    read_rest();
    if constexpr (may_be_long) {
      if (end - first > 3 * step) {
        if constexpr (aligns) advance(false, read_rest);
        LACUNA_ROLLED
        do advance(true, [&] { entries.read_whole(run, first); });
        while (end - first >= step + Length);
      }
    }
    LACUNA_ROLLED
    while (first < end) advance(false, read_rest);
    is_bad |= highest > last_column;
    return acc;
  }

  LACUNA_DEVICE void store_bare(const Accumulators& acc) const {
    const auto scaled = [&](int i) { return arguments_->output.alpha * acc.value[i]; };
    LACUNA_UNROLL
    for (int piece = 0; piece < pieces; ++piece) {
      Chunk chunk;
      LACUNA_UNROLL
      for (int i = 0; i < 4; ++i) {
        if constexpr (Kind == Operands::f32) chunk.word[i] = bits_as<uint32_t>(scaled(4 * piece + i));
        if constexpr (Kind == Operands::f16) chunk.word[i] = arch::to_f16_pair(scaled(2 * i), scaled(2 * i + 1));
        if constexpr (Kind == Operands::bf16) chunk.word[i] = arch::to_bf16_pair(scaled(2 * i), scaled(2 * i + 1));
      }
      arch::store_global(d_ + piece * arguments_->jump * code_bytes, chunk);
    }
  }

  const RowsArguments* arguments_;
  uint32_t item_;
  int64_t row_;
  int64_t col_;
  int count_;           // of its columns that D has
  const std::byte* b_;  // in B's first row
  std::byte* d_;        // if D is bare
};

}  // namespace lacuna::rows
