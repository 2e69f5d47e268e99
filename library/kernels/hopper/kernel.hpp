// Hopper's main loop: persistent blocks of one producer and one or two teams of warpgroups.
#pragma once

#include <numeric>

#include "kernels/estimate/occupancy.hpp"
#include "kernels/hopper/coded_tile.hpp"
#include "kernels/hopper/producer.hpp"
#include "kernels/hopper/register_epilogue.hpp"
#include "kernels/launch.hpp"

namespace lacuna::hopper {

// Through the epilogue that all kernels share.
template <class C>
LACUNA_DEVICE void store_in_full(const Arguments& arguments, const WarpgroupTile<C>& acc, const TilePlace& place,
                                 std::byte* slab, int warpgroup) {
  using Accumulators = WarpgroupTile<C>;
  constexpr int slab_cols = std::gcd(C::n, RegisterEpilogue<C>::box_cols);
  constexpr int in_flight = Accumulators::rows * C::n <= 64 * 128 ? 8 : 1;
  using Store = TileStore<typename Accumulators::Accumulator, C::multiplied == 1, 128, Accumulators::rows, C::n, 64,
                          slab_cols, 1, in_flight>;
  const auto dump = [&](int index, auto put) {
    const unsigned thread = arch::fresh_thread_index();
    LACUNA_UNROLL
    for (int i = 0; i < slab_cols / 2; ++i) {
      put(0, Accumulators::row_of(thread, i), Accumulators::col_of(thread, i),
          acc.sum(index / Store::slabs_across, index % Store::slabs_across * slab_cols / 2 + i));
    }
  };
  const auto barrier = [&] { arch::warpgroup_barrier(warpgroup); };
  Store(place, slab).store(arguments, dump, barrier);
  barrier();
}

// Only the shared epilogue computes the sums that are not finite again.
template <class C>
LACUNA_DEVICE bool needs_recomputing(const Arguments& arguments, const WarpgroupTile<C>& acc, int warpgroup) {
  if constexpr (C::operands == Operands::i8) return false;
  return arguments.output.recomputes && arch::any_in_warpgroup(warpgroup, !acc.are_finite());
}

// Two teams take alternate tiles. Each waits for its turn at the matrix cores, and stores during the other's. Whatever
// follows a full stage also follows the producer's wait for earlier kernels.
template <class C>
LACUNA_DEVICE void consume(const Arguments& arguments, const Pipeline<C>& start, std::byte* memory, int warpgroup) {
  const int team = warpgroup / C::waves_m % C::teams;
  const int member = warpgroup % C::waves_m;
  const int first_row = member * WarpgroupTile<C>::rows;
  std::byte* slab = memory + warpgroup * Layout<C>::slab_bytes;
  Pipeline<C> pipeline = start;
  RegisterEpilogue<C> epilogue(slab, warpgroup);
  uint32_t tiles = 0;
  for_each_tile<C>(arguments, [&](const Tile& tile) {
    const uint32_t number = tiles++;
    if (number % C::teams != team) {
      pipeline.skip(tile.k_tiles);
      return;
    }
    const Corner corner{tile.item, tile.row + first_row, tile.col};
    if (arguments.register_epilogue) epilogue.read_terms(arguments.output, corner.item, corner.row);
    bool has_bad_index = false;
    if constexpr (C::has_slots) {
      arch::wait_for_earlier_kernels();
      has_bad_index = arguments.slots.finds_bad_index<32>(tile.item, tile.row / C::m);
    }
    std::conditional_t<is_coded<C>, CodedTile<C>, WarpgroupTile<C>> acc(start, first_row,
                                                                        arguments.multicast != Multicast::none);
    if constexpr (is_coded<C>) {
      acc.multiply(arguments, tile, pipeline, warpgroup / C::waves_m);
      if (!acc.gathers(memory, warpgroup)) return;
    } else {
      if (C::teams > 1 && number > 0) pipeline.turn(team).wait((number - 1) / 2 % 2);
      acc.multiply(pipeline, tile.k_tiles, [&] {
        if (C::teams > 1) pipeline.turn(1 - team).arrive_if(threadIdx.x % 32 == 0);
      });
    }
    if (arguments.register_epilogue) {
      if (!has_bad_index && !needs_recomputing(arguments, acc, warpgroup))
        return epilogue.store(arguments, acc, corner);
      epilogue.vacate_slab();
    }
    const TilePlace place{corner.item,     corner.row,
                          corner.col,      tile.work.tile * C::waves_m + member,
                          tile.work.split, arguments.schedule.splits(),
                          has_bad_index};
    store_in_full(arguments, acc, place, slab, warpgroup);
  });
  epilogue.finish();
}

// The barriers of both blocks must be ready before either signals the other's.
LACUNA_DEVICE void meet_cluster(const Arguments& arguments) {
  if (arguments.multicast == Multicast::none) return;
  arch::arrive_in_cluster();
  arch::wait_for_cluster();
}

// The last warpgroup gives most of its registers to the others. One of its threads produces, without waiting for them.
template <class C>
LACUNA_DEVICE void supply(const Arguments& arguments, const Pipeline<C>& pipeline, int wave) {
  if (wave == 1 && arch::elect_one()) {
    arch::prefetch(arguments.b);
    arch::prefetch(arguments.values);
    if (C::is_2_4) arch::prefetch(arguments.positions);
    if (C::is_2_4 && arguments.last_span_k >= 0) arch::prefetch(arguments.last_positions);
    if (arguments.stores_by_tma) arch::prefetch(arguments.d);
  }
  if (wave != 0) return;
  if (arch::elect_one()) pipeline.initialise(arguments.multicast == Multicast::none ? 1 : 2);
  arch::pass_barrier(0, Layout<C>::working_threads);
  meet_cluster(arguments);
  if (!arch::elect_one()) return;
  switch (arguments.multicast) {
    case Multicast::none:
      return produce<C, Multicast::none>(arguments, pipeline);
    case Multicast::a:
      return produce<C, Multicast::a>(arguments, pipeline);
    case Multicast::b:
      return produce<C, Multicast::b>(arguments, pipeline);
  }
}

template <class C>
LACUNA_KERNEL(C::threads, C::blocks, 32)
void product(const LACUNA_GRID_CONSTANT Arguments arguments) {
  if constexpr (arch::compiles_for(C::chip)) {
    constexpr int consumers = Layout<C>::warpgroups;
    constexpr int all_registers = 512 / C::blocks / (consumers + 1) / 8 * 8 * (consumers + 1);
    constexpr int supplier_registers = consumers == 1 ? 40 : 24;
    std::byte* memory = arch::shared_memory<0>();
    const Pipeline<C> pipeline(memory, arguments.stages);
    const int wave = arch::uniform(threadIdx.x / 32);
    if (wave < 4 * consumers) {
      arch::claim_registers<(all_registers - supplier_registers) / consumers / 8 * 8>();
      arch::named_barrier(0, Layout<C>::working_threads);
      meet_cluster(arguments);
      consume<C>(arguments, pipeline, memory, wave / 4);
    } else {
      arch::keep_registers<supplier_registers>();
      supply<C>(arguments, pipeline, wave % 4);
    }
  }
}

template <class C>
void launch_kernel(C /*config*/, const Arguments& arguments, const Launch& launch) {
  const int cluster = launch.spec.cluster();
  const uint32_t clusters =
      std::min<uint32_t>(arguments.schedule.works(), resident_blocks(launch.spec, launch.device) / cluster);
  arch::launch<product<C>>(clusters * cluster, C::threads, launch.spec.shared_bytes, launch.stream, arguments,
                           launch.options());
}

}  // namespace lacuna::hopper
