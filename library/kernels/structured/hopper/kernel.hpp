// The 2:4 product on Hopper: persistent blocks of one producer and one or two teams of warpgroups.
#pragma once

#include "kernels/structured/hopper/light_store.hpp"

namespace lacuna::hopper {

// Through the epilogue that all kernels share.
template <class C>
LACUNA_DEVICE void store_in_full(const Arguments& arguments, const GroupTile<C>& sums, const TilePlace& place,
                                 std::byte* slab, int warpgroup) {
  using Sums = GroupTile<C>;
  constexpr int slab_cols = std::min(C::n, 64);
  using Store = TileStore<typename Sums::Sum, C::stored == 1, 128, Sums::rows, C::n, 64, slab_cols, 1>;
  const auto dump = [&](int index, auto put) {
 const unsigned thread = arch::fresh_thread_index();
    LACUNA_UNROLL
    for (int i = 0; i < slab_cols / 2; ++i) {
      put(0, Sums::row_of(thread, i), Sums::col_of(thread, i),
          sums.sum(index / Store::slabs_across, index % Store::slabs_across * slab_cols / 2 + i));
    }
  };
  const auto barrier = [&] { arch::warpgroup_barrier(warpgroup); };
  Store(place, slab).store(arguments, dump, barrier);
  barrier();
}

// Two teams take alternate tiles. Each waits for its turn at the matrix cores, and stores during the other's.
template <class C>
LACUNA_DEVICE void consume(const Arguments& arguments, Ring<C> ring, std::byte* memory, int warpgroup) {
  const int team = warpgroup / C::waves_m % C::teams;
  const int member = warpgroup % C::waves_m;
  const int first_row = member * GroupTile<C>::rows;
  std::byte* slab = memory + warpgroup * KernelSpec::hopper_slab_bytes;
  LightStore<C> light(slab, warpgroup);
  uint32_t tiles = 0;
  arch::wait_for_earlier_kernels();
  for_each_tile<C>(arguments, [&](const Tile& tile) {
    const uint32_t number = tiles++;
    if (number % C::teams != team) {
      ring.skip(tile.k_tiles);
      return;
    }
    const int row = tile.row + first_row;
    if (arguments.light_epilogue) light.read_terms(arguments.output, tile.item, row);
    if (C::teams > 1 && number > 0) ring.turn(team).wait((number - 1) / 2 % 2);
    GroupTile<C> sums(first_row);
    sums.multiply(ring, tile.k_tiles, arguments.multicast != Multicast::none, [&] {
      if (C::teams > 1 && threadIdx.x % 32 == 0) ring.turn(1 - team).arrive();
    });
    if (arguments.experiment & 2) return;
    if (arguments.light_epilogue) {
      light.store(arguments, sums, tile.item, row, tile.col);
    } else {
      const TilePlace place{
          tile.item, row, tile.col, tile.work.tile * C::waves_m + member, tile.work.split, arguments.schedule.splits()};
      store_in_full(arguments, sums, place, slab, warpgroup);
    }
  });
  light.finish();
}

template <class C>
LACUNA_KERNEL(C::threads, C::blocks, 32)
void structured_product(const LACUNA_GRID_CONSTANT Arguments arguments) {
  if constexpr (arch::compiles_for(C::chip)) {
    constexpr bool trades_registers = C::blocks == 1;
    std::byte* memory = arch::shared_memory<0>();
    const Ring<C> ring(memory, arguments.stages);
    const int wave = arch::uniform(threadIdx.x / 32);
    const bool is_producer = wave == 4 * Layout<C>::warpgroups;
    if (is_producer) {
      if (arch::elect_one()) {
        arch::prefetch(arguments.b);
        arch::prefetch(arguments.values);
        arch::prefetch(arguments.positions);
        if (arguments.light_epilogue) arch::prefetch(arguments.d);
      }
      ring.initialise(threadIdx.x % 32, arguments.multicast == Multicast::none ? 1 : 2);
    }
    __syncthreads();
    if (arguments.multicast != Multicast::none) arch::cluster_barrier();

    if (wave < 4 * Layout<C>::warpgroups) {
      if constexpr (trades_registers) arch::claim_registers<240>();
      consume<C>(arguments, ring, memory, wave / 4);
    } else {
      if constexpr (trades_registers) arch::keep_registers<24>();
      if (is_producer && arch::elect_one()) produce<C>(arguments, ring);
    }
  }
}

}  // namespace lacuna::hopper
