// The ways to read A. Each is made for one row before earlier kernels have ended, and so touches no memory then.
#pragma once

#include "arch/hints.hpp"
#include "kernels/rows/arguments.hpp"
#include "kernels/shared/epilogue.hpp"

namespace lacuna::rows {

// aligned is plain with wide loads of long rows. They take registers, and pay only where B is thin. wide is plain for
// indices of 64 bits.
enum class Reading : uint8_t { any, plain, aligned, wide };

// The offsets of a thread's row and of its band. They are unsigned, so that a negative one is too large.
template <class Place>
struct RowBounds {
  Place first;
  Place end;
  Place band_first;
  Place band_end;
};

// As loaded: to compute anything from it would await the loads.
template <class Index, class Code>
struct Entry {
  Index index;
  Code value;
};

// CSR with values, whose entries, columns and B's stride in bytes fit 31 bits. A short row takes less time than the
// instructions that lead to it, and these are few.
template <class Code, Reading Way>
class PlainEntries {
  using Index = std::conditional_t<Way == Reading::wide, uint64_t, uint32_t>;

 public:
  static constexpr bool reads_whole_runs = Way != Reading::wide;
  static constexpr bool aligns_runs = Way == Reading::aligned;
  // Then a run that would pass the row's end is read from further back, whole. The arrays must hold one run at least.
  static constexpr bool moves_runs_back = !arch::predicates_loads;
  using Count = int32_t;
  using Place = uint32_t;
  using Entry = rows::Entry<Index, Code>;

  LACUNA_DEVICE PlainEntries(const RowsArguments& arguments, uint32_t item, int64_t first_row, int /*own*/)
      : arguments_(&arguments),
        offsets_(
            arch::in_register(a().offsets.data + (item * a().offsets.batch_stride + first_row) * a().offsets.bytes())),
        indices_(arch::in_register(a().indices.data + item * a().indices.batch_stride * index_bytes)),
        values_(arch::in_register(a().values.data + item * a().values.batch_stride * code_bytes)) {}

  template <class... Bytes>
  LACUNA_DEVICE void wait_for_earlier_kernels(Bytes*... ready) const {
    arch::wait_for_earlier_kernels(offsets_, indices_, values_, ready...);
  }

  LACUNA_DEVICE void hold_arguments() const { arch::hold_arguments(arguments_->b_row_bytes, a().indices.base); }

  // The row counts from the first of so many.
  [[nodiscard]] LACUNA_DEVICE RowBounds<Place> bounds_of(uint32_t row, uint32_t rows) const {
    return a().offsets.wide ? bounds_as<uint64_t>(row, rows) : bounds_as<uint32_t>(row, rows);
  }

  template <int Length>
  LACUNA_DEVICE void read(Entry (&run)[Length], uint32_t first, Count left) const {
    const std::byte* indices = indices_ + first * index_bytes;
    const std::byte* values = values_ + first * code_bytes;
    LACUNA_UNROLL
    for (int i = 0; i < Length; ++i) {
      if (i < left) run[i].index = arch::load_global<Index>(indices + i * index_bytes);
      if (i < left) run[i].value = arch::load_global<Code>(values + i * code_bytes);
    }
  }

  template <int Length>
  LACUNA_DEVICE void read_whole(Entry (&run)[Length], uint32_t first) const {
    const auto indices = load_run<Index, Length>(arch::nth(indices_, first, index_bytes));
    const auto values = load_run<Code, Length>(arch::nth(values_, first, code_bytes));
    LACUNA_UNROLL
    for (int i = 0; i < Length; ++i) run[i] = {indices[i], values[i]};
  }

  // Asks the cache for the entry that this thread would have if all rows were alike.
  LACUNA_DEVICE void prefetch(float thread) const {
    const uint32_t guess =
        std::min(static_cast<uint32_t>(thread * arguments_->entries_per_thread), arguments_->last_entry);
    arch::prefetch_to_cache(arch::nth(indices_, guess, index_bytes));
    arch::prefetch_to_cache(arch::nth(values_, guess, code_bytes));
  }

  [[nodiscard]] LACUNA_DEVICE Entry in_first_column() const { return {static_cast<Index>(a().indices.base), {}}; }
  [[nodiscard]] LACUNA_DEVICE static bool counts(const Entry& /*entry*/) { return true; }
  [[nodiscard]] LACUNA_DEVICE static bool has_values() { return true; }
  [[nodiscard]] LACUNA_DEVICE Place column_of(const Entry& entry) const { return from_base(entry.index); }
  [[nodiscard]] LACUNA_DEVICE const std::byte* b_row(const std::byte* b, Place column) const {
    return arch::nth(b, column, arguments_->b_row_bytes);
  }

 private:
  static constexpr int64_t code_bytes = sizeof(Code);
  static constexpr int64_t index_bytes = sizeof(Index);

  [[nodiscard]] LACUNA_DEVICE const SparseRows& a() const { return arguments_->a; }

  // What 32 bits cannot hold stays too large.
  template <class Stored>
  [[nodiscard]] LACUNA_DEVICE Place from_base(Stored stored) const {
    return std::min<Stored>(stored - a().indices.base, UINT32_MAX);
  }

  template <class Offset>
  [[nodiscard]] LACUNA_DEVICE RowBounds<Place> bounds_as(uint32_t row, uint32_t rows) const {
    const std::byte* own = arch::nth(offsets_, row, sizeof(Offset));
    const auto offset_at = [&](const std::byte* address) { return from_base(arch::load_global<Offset>(address)); };
    return {offset_at(own), offset_at(own + sizeof(Offset)), offset_at(offsets_),
            offset_at(arch::nth(offsets_, rows, sizeof(Offset)))};
  }

  template <class T, int Length>
  LACUNA_DEVICE static std::array<T, Length> load_run(const std::byte* from) {
    using Run = std::array<T, Length>;
    Run run;
    if constexpr (aligns_runs) {
      run = bits_as<Run>(arch::load_global<Words<sizeof(Run) / 4>>(from));
    } else {
      LACUNA_UNROLL
      for (int i = 0; i < Length; ++i) run[i] = arch::load_global<T>(from + i * sizeof(T));
    }
    return run;
  }

  const RowsArguments* arguments_;
  const std::byte* offsets_;
  const std::byte* indices_;
  const std::byte* values_;
};

template <class Code>
class AnyEntries {
 public:
  static constexpr bool reads_whole_runs = false;
  static constexpr bool aligns_runs = false;
  static constexpr bool moves_runs_back = false;
  using Count = int64_t;
  using Place = uint64_t;
  using Entry = rows::Entry<int64_t, Code>;

  LACUNA_DEVICE AnyEntries(const RowsArguments& arguments, uint32_t item, int64_t first_row, int own)
      : arguments_(&arguments), item_(item), first_row_(first_row), own_(own) {}

  template <class... Bytes>
  LACUNA_DEVICE void wait_for_earlier_kernels(Bytes*... ready) const {
    arch::wait_for_earlier_kernels(ready...);
  }

  LACUNA_DEVICE void hold_arguments() const { arch::hold_arguments(arguments_->b.row_stride, a().indices.base); }

  [[nodiscard]] LACUNA_DEVICE RowBounds<Place> bounds_of(uint32_t row, uint32_t rows) const {
    const auto start_of = [&](uint32_t nth) { return a().start_of(item_, first_row_ + nth); };
    return {start_of(row), start_of(row + 1), start_of(0), start_of(rows)};
  }

  template <int Length>
  LACUNA_DEVICE void read(Entry (&run)[Length], Count first, Count left) const {
    LACUNA_UNROLL
    for (int i = 0; i < Length; ++i) {
      if (i >= left) continue;
      run[i].index = a().block_size == 0 ? a().indices.stored(item_, first + i) : column_in_slots(first + i);
      if (has_values()) run[i].value = element<Code>(a().values, item_ * a().values.batch_stride + first + i);
    }
  }

  [[nodiscard]] LACUNA_DEVICE Entry in_first_column() const { return {a().indices.base, {}}; }
  [[nodiscard]] LACUNA_DEVICE bool counts(const Entry& entry) const { return a().block_size == 0 || entry.index >= 0; }
  [[nodiscard]] LACUNA_DEVICE bool has_values() const { return a().values.data != nullptr; }
  [[nodiscard]] LACUNA_DEVICE Place column_of(const Entry& entry) const { return a().indices.from_base(entry.index); }
  [[nodiscard]] LACUNA_DEVICE const std::byte* b_row(const std::byte* b, Place column) const {
    return b + column * arguments_->b.row_stride * sizeof(Code);
  }

 private:
  [[nodiscard]] LACUNA_DEVICE const SparseRows& a() const { return arguments_->a; }

  // As CSR would store it; negative in an empty slot, and past A's edge.
  [[nodiscard]] LACUNA_DEVICE int64_t column_in_slots(int64_t place) const {
    const int64_t row = first_row_ + own_;
    const int64_t column = a().column_in_slots(item_, row, place - row * a().width * a().block_size, arguments_->k);
    return column < 0 ? column : column + a().indices.base;
  }

  const RowsArguments* arguments_;
  uint32_t item_;
  int64_t first_row_;
  int own_;
};

}  // namespace lacuna::rows
