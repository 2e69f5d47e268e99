// Takes a wave's 16 rows of sums to D through the epilogue that all kernels share.
#pragma once

#include "kernels/burst/main_loop.hpp"
#include "kernels/shared/tile_store.hpp"

namespace lacuna::burst {

// A wave's part of a tile, as far as it lies in D.
struct WavePlace {
  unsigned wave;
  int item;
  int row;
  int col;
  int end_row;
  int end_col;

  LACUNA_DEVICE WavePlace(const Arguments& arguments, const Share& share, unsigned wave)
      : wave(wave),
        item(share.item),
        row(share.row + 16 * wave),
        col(share.col),
        end_row(min(static_cast<int>(share.row + arguments.loads.rows), arguments.m)),
        end_col(min(static_cast<int>(share.col + arguments.loads.cols), arguments.n)) {}

  // For the shared epilogue.
  LACUNA_DEVICE void clip(const Output& output, Run& run) const {
    const int left = run.line < (output.transposed ? end_col : end_row)
                         ? (output.transposed ? end_row : end_col) - static_cast<int>(run.first)
                         : 0;
    run.count = 0;
    LACUNA_UNROLL
    for (int i = 0; i < run_length; ++i) run.count += run.offset(i) < left ? 1 : 0;
  }
  template <class Values>
  LACUNA_DEVICE static void mend(const Run& /*run*/, Values& /*sums*/) {}
};

// All waves must be done with the stages.
template <class C>
LACUNA_DEVICE void store_in_full(const Arguments& arguments, const Sums<C>& sums, const WavePlace& place,
                                 std::byte* memory) {
  using Store = TileStore<typename Sums<C>::Accumulator, C::multiplied == 1, 32, 16, C::n, 16, C::n, 1, 1>;
  const auto dump = [&](int /*slab*/, auto put) {
    const unsigned lane = arch::fresh_thread_index() % 32;
    LACUNA_UNROLL
    for (int i = 0; i < C::n / 2; ++i) put(0, Sums<C>::row_of(lane, i), Sums<C>::col_of(lane, i), sums.sum(0, i));
  };
  const TilePlace whole{place.item, place.row, place.col, 0, 0, 1, false};
  std::byte* slab = memory + stages_offset(C::n, arguments.loads.waves) + place.wave * full_slab_bytes(C::n);
  Store(whole, slab).store(arguments, dump, [] { __syncwarp(); }, place);
}

// Only the shared epilogue computes the sums that are not finite again. Those outside the tile may be anything.
template <class C>
LACUNA_DEVICE bool needs_recomputing(const Sums<C>& sums, const WavePlace& place) {
  const unsigned lane = threadIdx.x % 32;
  float totals[2] = {};
  LACUNA_UNROLL
  for (int i = 0; i < C::n / 2; ++i) totals[i / 2 % 2] += place.col + i / 4 * 8 < place.end_col ? sums.sum(0, i) : 0;
  const auto is_bad = [&](int half) {
    return place.row + Sums<C>::row_of(lane, 2 * half) < place.end_row && !is_finite(totals[half]);
  };
  return arch::any_lane(is_bad(0) || is_bad(1));
}

}  // namespace lacuna::burst
