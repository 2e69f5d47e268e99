// One block's work. Its groups of lanes take equal shares of the band's entries, however the rows fall, and leave a
// partial result in shared memory for each row that they meet. Each row's are then merged in order.
#pragma once

#include "kernels/operands/numbers.hpp"
#include "kernels/reduce/band.hpp"
#include "kernels/reduce/partial.hpp"
#include "kernels/reduce/winners.hpp"
#include "kernels/shared/precise_epilogue.hpp"

namespace lacuna::reduce {

template <Operands Kind, bool Picks>
class ReduceBlock {
  using Code = typename Numbers<Kind>::Code;
  using Accumulator = typename Numbers<Kind>::Accumulator;
  static constexpr int columns = lane_columns(Kind, Picks);
  using Part = Partial<Accumulator, columns, Picks>;
  static_assert(sizeof(Part) == partial_bytes(Kind, Picks));
  static constexpr int run_lanes = run_length / columns;  // whose columns one thread stores
  static constexpr int no_row = -1;

  // An entry, as its group reads it. So the loop over B does not depend on the types of the indices and values.
  struct alignas(8) Term {
    int64_t b_row;  // in bytes
    Accumulator value;
    int row;  // of the band
  };

 public:
  struct Memory {
    // Rows and groups both ascend along the band, so their sum names a slot for each pair that meets.
    Part slots[slots_bytes / sizeof(Part)];
    Term terms[team_threads];
    Band band;
  };

  LACUNA_DEVICE ReduceBlock(const ReduceArguments& parameter, Memory& memory, uint32_t index)
      : parameter_(&parameter),
        memory_(&memory),
        item_(index),
        number_(parameter.blocks.divide(item_)),
        tile_(parameter.tiles.divide(item_)) {}

  LACUNA_DEVICE void reduce() const {
    Band& band = memory_->band;
    arch::wait_for_earlier_kernels();
    if (!arguments().takes_stretches) {
      band.read_rows(arguments(), item_, tile_, number_);
    } else if (!band.reads_stretch(arguments(), item_, tile_, number_)) {
      return;
    }
    walk();
    arch::lds_barrier();
    const int run_bits = arguments().lane_bits - std::countr_zero<unsigned>(run_lanes);
    LACUNA_ROLLED
    for (int task = arch::fresh_thread_index(); task < band.count << run_bits; task += team_threads) {
      finish(task >> run_bits, (task & ((1 << run_bits) - 1)) * run_lanes);
    }
  }

 private:
  [[nodiscard]] LACUNA_DEVICE const ReduceArguments& arguments() const { return arch::fresh_arguments(*parameter_); }
  [[nodiscard]] LACUNA_DEVICE bool negates() const { return Picks && arguments().call.reduce == LACUNA_REDUCE_MIN; }
  [[nodiscard]] LACUNA_DEVICE int64_t column_of(int lane) const {
    return ((int64_t{tile_} << arguments().lane_bits) + lane) * columns;
  }

  // What a lane carries from one entry to the next.
  struct Walker {
    Part part;
    int row;
    uint32_t position;
  };

  // In each round, every lane reads one entry for its group.
  LACUNA_DEVICE void walk() const {
    const int lane_bits = arguments().lane_bits;
    const int lanes = 1 << lane_bits;
    const uint64_t total = memory_->band.starts[memory_->band.count];
    const uint64_t share = ((total << lane_bits) + team_threads - 1) / team_threads;
    Walker walker{Part::before(0), no_row, 0};
    LACUNA_ROLLED
    for (uint64_t done = 0; done < share; done += lanes) {
      const unsigned thread = arch::fresh_thread_index();
      const int lane = thread & (lanes - 1);
      const int count = std::min<uint64_t>(share - done, lanes);
      const uint64_t first = (thread >> lane_bits) * share + done;

      memory_->terms[thread] =
          lane < count && first + lane < total ? term_at(first + lane, thread >> lane_bits) : Term{0, 0, no_row};
      arch::lds_barrier();
      walker.position = static_cast<uint32_t>(first);
      arguments().b_is_wide ? take_terms<true>(count, walker) : take_terms<false>(count, walker);
      arch::lds_barrier();
    }
    leave_row(walker);
  }

  // A bad index gives NaN.
  [[nodiscard]] LACUNA_DEVICE Term term_at(uint64_t position, int group) const {
    const ReduceArguments& all = arguments();
    Band& band = memory_->band;
    const int row = band.row_at(position);
    const uint64_t entry = band.rows[row].entries.first + (position - band.starts[row]);
    const PendingIndex index(all.a.indices, item_, entry);
    const View& values = all.a.values;
    Accumulator value = 1;
    if (values.data != nullptr) value = value_at(values, item_ * values.batch_stride + entry);
    if (position == band.starts[row]) band.rows[row].first_group = group;
    if (position + 1 == band.starts[row + 1]) band.rows[row].last_group = group;
    if (index.value() >= static_cast<uint64_t>(all.k)) {
      report_bad_row(all.bad_row, item_, band.first_row + row);
      return {0, NAN, row};
    }
    return {static_cast<int64_t>(index.value() * all.b.row_stride * sizeof(Code)), negates() ? -value : value, row};
  }

  [[nodiscard]] LACUNA_DEVICE static Accumulator value_at(const View& values, int64_t index) {
    if (sizeof(Code) == 2 && values.type == LACUNA_F32) return element<float>(values, index);
    return Numbers<Kind>::value_of(element<Code>(values, index), values);
  }

  // Every load is made: one for no term takes B's first row, and one past the last column takes an earlier column.
  template <bool Wide>
  LACUNA_DEVICE void take_terms(int count, Walker& walker) const {
    constexpr int in_flight = Wide ? run_entries : run_entries / 2;
    using Held = std::conditional_t<Wide || sizeof(Code) >= 4, Code, uint32_t>;
    using Codes = std::array<Held, columns>;
    using Loaded = std::conditional_t<Wide, Words<sizeof(Codes) / 4>, Codes>;
    const ReduceArguments& all = arguments();
    const unsigned thread = arch::fresh_thread_index();
    const int lane = thread & ((1 << all.lane_bits) - 1);
    const Term* terms = memory_->terms + (thread - lane);
    const int64_t col = column_of(lane) < all.n ? column_of(lane) : 0;
    const int own_columns = std::min<int64_t>(all.n - col, +columns);
    const std::byte* b = all.b.data + all.b.index(item_, 0, col) * sizeof(Code);
    const int64_t apart = all.b.col_stride * sizeof(Code);
    LACUNA_ROLLED
    for (int first = 0; first < count; first += in_flight) {
      Term run[in_flight];
      Loaded loaded[in_flight];
      LACUNA_UNROLL
      for (int i = 0; i < in_flight; ++i) run[i] = terms[first + i];
      LACUNA_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const std::byte* from = b + run[i].b_row;
        if constexpr (Wide) {
          loaded[i] = arch::load_global<Loaded>(from);
        } else {
          LACUNA_UNROLL
          for (int j = 0; j < columns; ++j) {
            loaded[i][j] = arch::load_global<Code>(from);
            from += j + 1 < own_columns ? apart : 0;
          }
        }
      }
      LACUNA_UNROLL
      for (int i = 0; i < in_flight; ++i, ++walker.position) {
        if (run[i].row != walker.row) {
          leave_row(walker);
          walker.part = Part::before(walker.position);
          walker.row = run[i].row;
        }
        const auto codes = bits_as<Codes>(loaded[i]);
        LACUNA_UNROLL
        for (int j = 0; j < columns; ++j) {
          walker.part.take(j, run[i].value, Numbers<Kind>::value_of(codes[j], all.b), walker.position);
        }
      }
    }
  }

  LACUNA_DEVICE void leave_row(const Walker& walker) const {
    if (walker.row == no_row) return;
    memory_->slots[(walker.row << parameter_->lane_bits) + arch::fresh_thread_index()] = walker.part;
  }

  // A stretch's parts in the workspace, one for each lane.
  [[nodiscard]] LACUNA_DEVICE Part* parts_of(uint32_t stretch) const {
    return reinterpret_cast<Part*>(arguments().stretch_at(item_, tile_, stretch) + stretch_header_bytes);
  }

  // For a run of columns of one row, from this lane's on.
  LACUNA_DEVICE void finish(int index, int lane) const {
    if (column_of(lane) >= arguments().n) return;
    const Band& band = memory_->band;
    const Band::Row& row = band.rows[index];
    Part parts[run_lanes];
    const auto append = [&](const Part* of_lanes) {
      Part later[run_lanes];
      LACUNA_UNROLL
      for (int i = 0; i < run_lanes; ++i) later[i] = of_lanes[lane + i];
      LACUNA_UNROLL
      for (int i = 0; i < run_lanes; ++i) parts[i].append(later[i]);
    };
    LACUNA_UNROLL
    for (Part& part : parts) part = Part::before(band.starts[index]);
    if (band.starts[index + 1] > band.starts[index]) {
      LACUNA_ROLLED
      for (int group = row.first_group; group <= row.last_group; ++group) {
        append(memory_->slots + ((index + group) << arguments().lane_bits));
      }
    }
    LACUNA_UNROLL
    for (Part& part : parts) part.renumber(row.entries.first - band.starts[index]);
    LACUNA_ROLLED
    for (uint32_t i = 0; i < row.stretches; ++i) append(parts_of(row.first_stretch + i));

    if (arguments().takes_stretches) {
      LACUNA_UNROLL
      for (int i = 0; i < run_lanes; ++i) parts_of(number_)[lane + i] = parts[i];
    } else {
      const int count = std::min<int64_t>(arguments().n - column_of(lane), +run_length);
      store(parts, row, {item_, band.first_row + index, column_of(lane), 1, run_length / 2, count});
    }
  }

  LACUNA_DEVICE void store(const Part (&parts)[run_lanes], const Band::Row& row, const Run& run) const {
    const uint64_t entries = row.entries.end - row.entries.first;
    const Call& call = arguments().call;
    const Accumulator sign = negates() ? -1 : 1;
    const Accumulator of_empty_row = row.is_bad ? NAN : 0;
    Accumulator results[run_length];
    LACUNA_UNROLL
    for (int i = 0; i < run_length; ++i) {
      results[i] = entries > 0 ? sign * parts[i / columns].value[i % columns] : of_empty_row;
    }
    if constexpr (Picks) {
      uint32_t winners[run_length];
      LACUNA_UNROLL
      for (int i = 0; i < run_length; ++i)
        winners[i] = entries > 0 ? parts[i / columns].winner[i % columns] : no_winner;
      if (call.winners.data != nullptr) store_winners(call, run, winners);
    }
    if (!Picks && call.reduce == LACUNA_REDUCE_MEAN && entries > 1) {
      LACUNA_UNROLL
      for (Accumulator& result : results) result /= static_cast<Accumulator>(entries);
    }
    finish_run<false>(arguments().output, run, results);
  }

  const ReduceArguments* parameter_;
  Memory* memory_;
  uint32_t item_;
  uint32_t number_;  // of the band or the stretch
  uint32_t tile_;
};

}  // namespace lacuna::reduce
