// Which part of a product a wave takes.
#pragma once

#include "arch/slices.hpp"
#include "kernels/stream/arguments.hpp"
#include "kernels/stream/catalog.hpp"

namespace lacuna::stream {

// A wave's tile is `down` x `across` tiles of the instruction. The columns of those interleave, so that the columns
// which a lane loads, and those which it stores, are neighbours.
template <class C>
struct WaveShape {
  static constexpr bool pools = pools_loads(C::spec);
  static constexpr int slice_k = stream::slice_k(C::spec);
  static constexpr int run_k = stream::run_k(C::operands);
  static constexpr int whole_k = stream::whole_k(C::spec);
  using Slicing = arch::Slicing<C::chip, C::operands, slice_k / run_k>;
  using Cores = typename Slicing::Cores;
  static constexpr int down = C::m / (C::waves_m * Cores::rows);
  static constexpr int across = C::n / (C::waves_n * Cores::cols);
  static constexpr int piece_cols = stream::piece_cols(C::spec);
  static_assert(down > 0 && across > 0 && (pools || piece_cols == across) && whole_k == Slicing::position_runs * run_k);

  using Sums = typename Cores::Accumulators[down][across];
};

template <class C>
struct Share {
  unsigned lane;
  int wave;
  int wave_k;     // the waves that share a tile take the slices of K in turn
  uint32_t tile;  // numbers the blocks' tiles in the whole batch
  uint32_t split;
  uint32_t item;
  int tile_row;  // where the block's tile begins in D
  int tile_col;
  int row;  // and the wave's
  int col;

  LACUNA_DEVICE Share(const Inputs& inputs, unsigned thread)
      : lane(thread % C::lanes),
        wave(arch::uniform(static_cast<int>(thread / C::lanes))),
        wave_k(static_cast<unsigned>(wave) % C::waves_k),
        tile(grouped_by_chiplet<facts_of(C::chip).chiplets>(blockIdx.x, inputs.blocks)),
        split(inputs.splits.divide(tile)),
        item(tile) {
    const unsigned place = static_cast<unsigned>(wave) / C::waves_k;
    tile_col = inputs.tile_cols.divide(item) * C::n;
    tile_row = inputs.tile_rows.divide(item) * C::m;
    col = tile_col + place % C::waves_n * (C::n / C::waves_n);
    row = tile_row + place / C::waves_n % C::waves_m * (C::m / C::waves_m);
  }
};

}  // namespace lacuna::stream
