// Brings one tile's stages into LDS, an access at a time.
#pragma once

#include <utility>

#include "kernels/paced/copies.hpp"

namespace lacuna::paced {

// The walk along K is a cycle. It begins with the stage that K ends in, if that is not whole, so that the main loop has
// no edge to mind. The loop fetches ahead to the last; those loads find empty buffers, and touch no memory.
template <class C>
class Feed {
  using L = Layout<C>;
  using BCopy = Copy<C, typename L::B>;
  using ACopy = std::conditional_t<L::expands, ExpandingCopy<C, typename L::Values>, Copy<C, typename L::Values>>;
  using PositionsCopy = std::conditional_t<L::has_positions, Copy<C, typename L::Positions, 4>, NoCopy>;

 public:
  static constexpr int loads = BCopy::loads + ACopy::loads + PositionsCopy::loads;
  static constexpr int stores = BCopy::stores + ACopy::stores + PositionsCopy::stores;
  // Of which the constructor starts the loads.
  static constexpr int first_stages = L::is_direct ? C::stages - 1 : 1;

  static constexpr int stores_before(int load) {
    if (load < BCopy::loads) return BCopy::stores_before(load);
    load -= BCopy::loads;
    if (load < ACopy::loads) return BCopy::stores + ACopy::stores_before(load);
    return BCopy::stores + ACopy::stores + PositionsCopy::stores_before(load - ACopy::loads);
  }

  LACUNA_DEVICE Feed(const Inputs& inputs, const Work& work, unsigned thread, std::byte* memory)
      : b_({inputs.b, work.item, static_cast<int>(work.tile_col) * C::n, inputs.n}, thread),
        a_(a_copy(rows_of(inputs.values, inputs, work), rows_of(inputs.positions, inputs, work), thread)),
        positions_(rows_of(inputs.positions, inputs, work), thread),
        last_(work.units - 1),
        left_(work.units) {
    const bool is_ragged = (last_ + 1) * C::k > inputs.k;
    const int unit = is_ragged ? last_ : static_cast<int>(work.tile & inputs.stagger);
    walk_ = {unit, inputs.k - unit * C::k, buffer_bytes};
    [&]<int... Index>(std::integer_sequence<int, Index...>) {
      (load<Index % loads, (Index < loads)>(thread, memory + Index / loads * C::stage_bytes), ...);
    }(std::make_integer_sequence<int, first_stages * loads>());
  }

  template <int Index, bool IsFirstStage = false>
  LACUNA_DEVICE void load(unsigned thread, std::byte* stage) {
    if constexpr (Index == 0 && !IsFirstStage) advance();
    constexpr int a_index = Index - BCopy::loads;
    if constexpr (a_index < 0) {
      b_.template load<IsFirstStage>(Index, walk_, thread, stage + L::b_offset);
    } else if constexpr (a_index < ACopy::loads) {
      a_.template load<IsFirstStage>(a_index, walk_, thread, stage);
    } else {
      positions_.template load<IsFirstStage>(a_index - ACopy::loads, walk_, thread, stage + L::positions_offset);
    }
  }

  template <int Index>
  LACUNA_DEVICE void store(unsigned thread, std::byte* stage) {
    constexpr int a_index = Index - BCopy::stores;
    if constexpr (a_index < 0) {
      b_.store(Index, thread, stage + L::b_offset);
    } else if constexpr (a_index < ACopy::stores) {
      a_.store(a_index, thread, stage);
    } else {
      positions_.store(a_index - ACopy::stores, thread, stage + L::positions_offset);
    }
  }

 private:
  LACUNA_DEVICE static Strip rows_of(const Lines& lines, const Inputs& inputs, const Work& work) {
    return {lines, work.item, static_cast<int>(work.tile_row) * C::m, inputs.m};
  }

  LACUNA_DEVICE static ACopy a_copy(const Strip& values, [[maybe_unused]] const Strip& positions, unsigned thread) {
    if constexpr (L::expands) {
      return {values, positions, thread};
    } else {
      return {values, thread};
    }
  }

  LACUNA_DEVICE void advance() {
    walk_.unit = walk_.unit == last_ ? 0 : walk_.unit + 1;
    walk_.size = --left_ > 0 ? buffer_bytes : 0;
  }

  BCopy b_;
  ACopy a_;
  PositionsCopy positions_;
  int last_;
  int left_;
  Walk walk_;
};

}  // namespace lacuna::paced
