// AMD's steady loop over the slots of blocked-ELL. None of its loads has a condition, so none is awaited before the
// next stage's stores. A piece that does not exist is loaded from a place that does: past an edge of D it then only
// reaches sums that are not stored, and in an empty slot it is replaced by zeros.
#pragma once

#include "kernels/shared/wave_tile.hpp"
#include "kernels/tiled/register_stage.hpp"

namespace lacuna::tiled {

// A part of a tile's K. It is as long as the tile is high, and so lies in one slot.
struct Part {
  bool exists;
  uint32_t in_values;  // where it begins, or else 0
  uint32_t in_b;
};

// Follows the same part of each tile through the slots: in scalar registers, if all lanes of a wave follow the same.
template <class C, bool IsUniform>
class SlotWalk {
 public:
  // Of the part that holds this element of a tile, in the work's second tile.
  LACUNA_DEVICE SlotWalk(const StagedArguments& arguments, const Work& work, unsigned element)
      : indices_(arguments.slots.indices_of(work.item, work.tile_row)),
        index_bytes_(arguments.slots.indices.bytes()),
        base_(arguments.slots.indices.base),
        block_size_(arguments.slots.block_size),
        last_slot_(arguments.slots.width - 1),
        block_cols_(arguments.slots.block_cols),
        columns_(arguments.k),
        k_(work.first_unit * C::k + shared_by_lanes(element % C::k / C::m * C::m)) {
    advance();
  }

  [[nodiscard]] LACUNA_DEVICE Part part() const {
    uint32_t slot = k_;
    const uint32_t within = block_size_.divide(slot);
    const uint32_t block = shared_by_lanes(index_) - base_;
    const uint32_t column = block * block_size_.value() + within;
    const bool exists = slot <= last_slot_ && block < block_cols_ && column < columns_;
    return {exists, exists ? k_ : 0, exists ? column : 0};
  }

  // An index's low word is enough: where the high one matters the index is bad, and the tile becomes NaN. The load goes
  // to a vector register, since a scalar one would be awaited with the next read of LDS.
  LACUNA_DEVICE void advance() {
    k_ += C::k;
    uint32_t slot = k_;
    block_size_.divide(slot);
    slot = arch::fresh_copy(std::min(slot, last_slot_));
    index_ = arch::load_global<uint32_t>(arch::nth(indices_, slot, index_bytes_));
  }

 private:
  LACUNA_DEVICE static uint32_t shared_by_lanes(uint32_t value) {
    return IsUniform ? arch::uniform(static_cast<int>(value)) : value;
  }

  const std::byte* indices_;  // of the row of blocks
  uint32_t index_bytes_;
  uint32_t base_;
  Divisor block_size_;
  uint32_t last_slot_;
  uint32_t block_cols_;
  uint32_t columns_;
  uint32_t k_;  // counted through the slots
  uint32_t index_;
};

// Where a thread's pieces of an operand would lie if their part began at K = 0.
template <class C, class Map, bool AlongK>
class SlotPieces {
 public:
  // The tile begins at this row of A or column of B, of so many.
  LACUNA_DEVICE SlotPieces(Map map, const Source& source, uint32_t item, int64_t first, int64_t extent)
      : k_stride_(AlongK ? Map::element_bytes : source.line_stride) {
    LACUNA_UNROLL
    for (int i = 0; i < Pieces<Map>::count; ++i) {
      const int line = map.first_line() + Map::line_of(i);
      const int element = map.first_element();
      pieces_[i] = AlongK ? source.at(item, std::min(first + line, extent - 1), element % C::m)
                          : source.at(item, line % C::m, std::min(first + element, extent - Map::piece_elements));
    }
  }

  // The address of each piece, for a part that begins at k.
  [[nodiscard]] LACUNA_DEVICE auto at(uint32_t k) const {
    return [this, shift = k * k_stride_](int i) { return pieces_[i] + shift; };
  }

 private:
  int64_t k_stride_;
  const std::byte* pieces_[Pieces<Map>::count];
};

// The registers hold the work's first tile. Multiplies all but its last, which they then hold, and returns how many
// that were: none, unless each piece exists in full or not at all.
template <class C>
LACUNA_DEVICE int multiply_slots(const StagedArguments& arguments, const Work& work, const Stage<C>& stage,
                                 RegisterStage<C>& registers, WaveTile<C>& acc) {
  using Values = typename Stage<C>::Values;
  using B = typename Stage<C>::B;
  if (work.units < 2 || !arguments.is_wide || arguments.k % C::m != 0 || arguments.k > INT32_MAX ||
      (!C::b_along_k && arguments.n % B::Map::piece_elements != 0)) {
    return 0;
  }
  const unsigned thread = arch::fresh_thread_index();
  const typename Values::Map values_map{thread};
  const typename B::Map b_map{thread};
  const SlotPieces<C, typename Values::Map, true> values(values_map, arguments.values, work.item,
                                                         int64_t{work.tile_row} * C::m, arguments.m);
  const SlotPieces<C, typename B::Map, C::b_along_k> b(b_map, arguments.b, work.item, int64_t{work.tile_col} * C::n,
                                                       arguments.n);
  constexpr bool walks_b_apart = !C::b_along_k && C::m < C::k;
  constexpr int wave_lines = C::lanes / B::Map::across * B::depth;
  SlotWalk<C, C::m == C::k> values_walk(arguments, work, values_map.first_element());
  SlotWalk<C, C::m % wave_lines == 0> b_walk(arguments, work, b_map.first_line());

  // Empty slots are cleared as a turn begins: at its end, clang would move the multiply behind these branches.
  Part values_part{true, 0, 0};
  Part b_part = values_part;
  const auto clear_empty_slots = [&] {
    if (!values_part.exists) registers.values().clear();
    if (!b_part.exists) registers.b().clear();
  };
  arch::await_loads();
  LACUNA_ROLLED
  for (int tile = 1; tile < work.units; ++tile) {
    clear_empty_slots();
    registers.store_to_lds(thread, arguments, stage);
    values_part = values_walk.part();
    b_part = walks_b_apart ? b_walk.part() : values_part;
    registers.values().fetch_at(values.at(values_part.in_values));
    registers.b().fetch_at(b.at(b_part.in_b));
    values_walk.advance();
    if constexpr (walks_b_apart) b_walk.advance();
    arch::lds_barrier();
    acc.multiply(thread, stage);
    arch::lds_barrier();
  }
  clear_empty_slots();
  return work.units - 1;
}

}  // namespace lacuna::tiled
