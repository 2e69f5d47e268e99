// The product of a 2:4, dense or blocked-ELL A, for every chip. Its configurations cover all four regimes: a large tile
// for throughput, and small, deep ones whose waves share K for thin and short products.
#pragma once

#include "kernels/blocked_ell/cursor.hpp"
#include "kernels/tiled/wave_tile.hpp"

namespace lacuna {

// Shared memory holds one tile of K and registers hold the next, so its loads are in flight during a whole multiply.
// Blocks are persistent, and fetch their next tile's first stage before this tile's epilogue.
template <class C>
LACUNA_DEVICE void multiply_through_registers(const TiledArguments& parameter, std::byte* memory) {
  const auto arguments = [&]() -> const TiledArguments& { return arch::fresh_arguments(parameter); };
  using Walk = std::conditional_t<C::route == LACUNA_ROUTE_BLOCKED_ELL, SlotCursor<C>, Cursor<C>>;
  const Stage<C> stage(memory);
  uint32_t index = grouped_by_chiplet<chiplets_of(C::chip)>(blockIdx.x, gridDim.x);
  Walk cursor(arguments(), arguments().schedule[index]);
  HeldStage<C> held;
  if constexpr (C::chip >= Chip::sm80) parameter.prefetch.request(threadIdx.x, C::threads);
  arch::wait_for_earlier_kernels();
  held.fetch(threadIdx.x, arguments(), cursor);

  for (; index < arguments().schedule.works(); index += gridDim.x) {
    WaveTile<C> sums;
    int tiles = arguments().schedule.units_of(index);
    bool has_bad_index = false;
    if constexpr (C::route == LACUNA_ROUTE_BLOCKED_ELL) {
      const Work work = arguments().schedule[index];
      has_bad_index = arguments().slots.template finds_bad_index<lanes_of(C::chip)>(work.item, work.tile_row);
    }

    // The main loop has no edge to mind. The matrix cores stay busy during the stores with what was put off for it.
    if constexpr (Walk::has_whole_tiles) {
      if (int whole = arguments().is_wide ? cursor.whole_tiles(tiles) - 1 : 0; whole > 0) {
        const TiledArguments& sources = arguments();
        const unsigned thread = arch::fresh_thread_index();
        typename WaveTile<C>::Rest rest;
        tiles -= whole;
        arch::await_loads();
        LACUNA_ROLLED
        do {
          int done = 0;
          const auto keep_busy = [&](int count) { done = sums.proceed(rest, done, count); };
          held.stash(thread, sources, stage, keep_busy);
          cursor.advance(sources);
          held.fetch_whole(thread, sources, cursor, keep_busy);
          sums.finish(rest, done);
          __syncthreads();
          rest = sums.begin(thread, stage);
          __syncthreads();
        } while (--whole > 0);
        sums.finish(rest);
      }
    }

    LACUNA_ROLLED
    for (; tiles > 0; --tiles) {
      const TiledArguments& sources = arguments();
      held.stash(arch::fresh_thread_index(), sources, stage, [](int) {});
      if (tiles > 1) {
        cursor.advance(sources);
      } else if (index + gridDim.x < sources.schedule.works()) {
        cursor = Walk(sources, sources.schedule[index + gridDim.x]);
      } else {
        cursor.finish();
      }
      held.fetch(arch::fresh_thread_index(), sources, cursor);
      __syncthreads();
      sums.multiply(arch::fresh_thread_index(), stage);
      __syncthreads();
    }

    sums.store(arguments(), arguments().schedule[index], memory, has_bad_index);
    __syncthreads();
  }
}

// A ring of stages in shared memory, all but one of them being filled. Each block makes one tile.
template <class C, class Copies>
LACUNA_DEVICE void multiply_through_ring(const TiledArguments& arguments, std::byte* memory) {
  const Work work = arguments.schedule[blockIdx.x];
  Cursor<C> cursor(arguments, work);
  WaveTile<C> sums;
  const StageCopier<C, Copies> copier(arguments);
  int filling = 0;
  int full = 0;
  const auto next = [&](int& slot) {
    const Stage<C> stage(memory + slot * C::stage_bytes);
    slot = slot + 1 == C::stages ? 0 : slot + 1;
    return stage;
  };
  const auto start_copy = [&](int tile) {
    if (tile < work.units) {
      copier.start(cursor, next(filling));
      cursor.advance(arguments);
    }
    Copies::end_group();
  };

  arguments.prefetch.request(threadIdx.x, C::threads);
  LACUNA_ROLLED
  for (int tile = 0; tile < C::stages - 1; ++tile) {
    arch::wait_for_earlier_kernels();  // inside the loop, so that the copies' addresses are ready by then
    start_copy(tile);
  }
  LACUNA_ROLLED
  for (int tile = 0; tile < work.units; ++tile) {
    Copies::template wait_until_pending<C::stages - 2>();
    __syncthreads();
    start_copy(tile + C::stages - 1);
    sums.multiply(threadIdx.x, next(full));
  }
  __syncthreads();
  sums.store(arguments, work, memory);
}

template <class C>
LACUNA_KERNEL(C::threads, C::blocks, lanes_of(C::chip))
void tiled_product(const LACUNA_GRID_CONSTANT TiledArguments arguments) {
  if constexpr (arch::compiles_for(C::chip)) {
    std::byte* memory = arch::shared_memory<C::shared_bytes>();
    if constexpr (C::family == Family::tiled) {
      multiply_through_registers<C>(arguments, memory);
    } else {
      multiply_through_ring<C, typename arch::Matrix<C::chip, C::operands, C::route>::Copies>(arguments, memory);
    }
  }
}

}  // namespace lacuna
