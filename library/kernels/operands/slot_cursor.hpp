// Walks through the slots of one row of blocks as if they were K. A tile may span several slots, but all of a thread's
// pieces of an operand lie in one. So each thread gets windows of its own, which put its pieces in the right place.
#pragma once

#include "kernels/operands/cursor.hpp"

namespace lacuna {

template <class C>
class SlotCursor {
  using ValuesMap = typename Stage<C>::Values::Map;
  using BMap = typename Stage<C>::B::Map;
  static_assert(C::b_along_k ? BMap::across == ValuesMap::across : BMap::rounds == 1);

 public:
  LACUNA_DEVICE SlotCursor(const StagedArguments& arguments, const Work& work) {
    const Slots& slots = arguments.slots;
    const int64_t row = int64_t{work.tile_row} * C::m;
    const int64_t col = int64_t{work.tile_col} * C::n;
    uint32_t block_row = work.tile_row;
    slots.tiles_per_block.divide(block_row);
    first_slot_ = work.item * slots.indices.batch_stride + block_row * slots.width;
    k_ = work.first_unit * C::k;
    values_ = arguments.values.at(work.item, row, k_);
    b_ = C::b_along_k ? arguments.b.at(work.item, col, 0) : arguments.b.at(work.item, 0, col);
    rows_ = at_most(arguments.m - row, C::m);
    cols_ = at_most(arguments.n - col, C::n);
    look_ahead(arguments, k_);
    arrive(arguments);
  }

  LACUNA_DEVICE void advance(const StagedArguments& arguments) {
    values_ += C::k * C::a_element;
    k_ += C::k;
    arrive(arguments);
  }

  LACUNA_DEVICE void finish() { rows_ = cols_ = 0; }

  // Any slot may be empty.
  static constexpr bool has_whole_tiles = false;

  LACUNA_DEVICE static bool finds_bad_index(const StagedArguments& arguments, uint32_t index) {
    const Work work = arguments.schedule[index];
    return arguments.slots.finds_bad_index<C::lanes>(work.item, work.tile_row);
  }

  [[nodiscard]] LACUNA_DEVICE Window values() const { return {values_, rows_, values_end_}; }
  [[nodiscard]] LACUNA_DEVICE Window b() const {
    return C::b_along_k ? Window{b_ + b_shift_, cols_, b_end_} : Window{b_ + b_shift_, b_end_, cols_};
  }

 private:
  // Where in a tile's K this thread's pieces begin.
  LACUNA_DEVICE static int values_start() { return ValuesMap{arch::fresh_thread_index()}.first_element(); }
  LACUNA_DEVICE static int b_start() {
    return C::b_along_k ? values_start() : BMap{arch::fresh_thread_index()}.first_line();
  }

  [[nodiscard]] LACUNA_DEVICE int64_t stored_index(const Slots& slots, uint32_t k) const {
    slots.block_size.divide(k);
    return k < slots.width ? slots.indices.stored(0, first_slot_ + k) : empty_slot;
  }

  // The indices are loaded a tile early, so that no load of B waits for one.
  LACUNA_DEVICE void look_ahead(const StagedArguments& arguments, int k) {
    values_index_ = stored_index(arguments.slots, k + values_start());
    b_index_ = C::b_along_k ? values_index_ : stored_index(arguments.slots, k + b_start());
  }

  // The column of A that a piece begins in; K if its slot is empty.
  [[nodiscard]] LACUNA_DEVICE int64_t column_of(const StagedArguments& arguments, int64_t index, int start) const {
    const Slots& slots = arguments.slots;
    uint32_t slot = k_ + start;
    const uint32_t within = slots.block_size.divide(slot);
    const int64_t column = slots.indices.from_base(index) * slots.block_size.value() + within;
    return slots.names_block(index) && column < arguments.k ? column : arguments.k;
  }

  LACUNA_DEVICE void arrive(const StagedArguments& arguments) {
    const int64_t values_column = column_of(arguments, values_index_, values_start());
    const int64_t b_row = C::b_along_k ? values_column : column_of(arguments, b_index_, b_start());
    values_end_ = values_start() + at_most(arguments.k - values_column, C::k);
    b_end_ = b_start() + at_most(arguments.k - b_row, C::k);
    b_shift_ = (b_row - b_start()) * (C::b_along_k ? arguments.b.element_stride : arguments.b.line_stride);
    look_ahead(arguments, k_ + C::k);
  }

  const std::byte* values_;
  const std::byte* b_;  // at K = 0
  int64_t first_slot_;
  int k_;  // counted through the slots
  int rows_;
  int cols_;

  int64_t values_index_;  // of the next tile
  int64_t b_index_;
  int64_t b_shift_;
  int values_end_;
  int b_end_;
};

template <class C>
using CursorFor = std::conditional_t<C::has_slots, SlotCursor<C>, Cursor<C>>;

}  // namespace lacuna
