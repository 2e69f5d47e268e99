// The main loop that every chip runs, for any strides. Its instances are wide tiles for throughput, and small, deep
// ones whose waves share K for thin and short products.
#pragma once

#include "kernels/estimate/occupancy.hpp"
#include "kernels/operands/slot_cursor.hpp"
#include "kernels/shared/wave_tile.hpp"
#include "kernels/tiled/catalog.hpp"
#include "kernels/tiled/register_stage.hpp"
#include "kernels/tiled/slot_loop.hpp"

namespace lacuna::tiled {

using Arguments = StagedArguments;

// Shared memory holds one tile of K and registers hold the next, so its loads are in flight during a whole multiply.
// Blocks are persistent, and fetch their next tile's first stage before this tile's epilogue.
template <class C>
LACUNA_DEVICE void main_loop(const Arguments& parameter, std::byte* memory) {
  const auto arguments = [&]() -> const Arguments& { return arch::fresh_arguments(parameter); };
  using Walk = CursorFor<C>;
  const Stage<C> stage(memory);
  // Blocked-ELL begins with its indices, and has more arguments than there are scalar registers.
  const auto& inputs = [&]() -> decltype(auto) {
    if constexpr (C::has_slots) {
      return arguments();
    } else {
      return arch::preloaded<StagedInputs>(parameter);
    }
  }();
  uint32_t index = grouped_by_chiplet<facts_of(C::chip).chiplets>(blockIdx.x, gridDim.x);
  Walk cursor(inputs, inputs.schedule[index]);
  RegisterStage<C> registers;
  arch::wait_for_earlier_kernels();
  registers.fetch(threadIdx.x, inputs, cursor);

  for (; index < arguments().schedule.works(); index += gridDim.x) {
    WaveTile<C> acc;
    int tiles = arguments().schedule.units_of(index);
    const bool has_bad_index = Walk::finds_bad_index(arguments(), index);

    // The main loop has no edge to mind. The matrix cores stay busy during the stores with what was put off for it.
    if constexpr (Walk::has_whole_tiles) {
      if (int whole = arguments().is_wide ? cursor.whole_tiles(tiles) - 1 : 0; whole > 0) {
        const Arguments& sources = arguments();
        const unsigned thread = arch::fresh_thread_index();
        typename WaveTile<C>::Rest rest;
        tiles -= whole;
        arch::await_loads();
        LACUNA_ROLLED
        do {
          registers.store_to_lds(thread, sources, stage);
          cursor.advance(sources);
          registers.fetch_whole(thread, sources, cursor);
          acc.finish(rest);
          arch::lds_barrier();
          rest = acc.begin(thread, stage);
          arch::lds_barrier();
        } while (--whole > 0);
        acc.finish(rest);
      }
    } else if constexpr (!arch::predicates_loads) {
      tiles -= multiply_slots(arguments(), arguments().schedule[index], stage, registers, acc);
    }

    LACUNA_ROLLED
    for (; tiles > 0; --tiles) {
      const Arguments& sources = arguments();
      registers.store_to_lds(arch::fresh_thread_index(), sources, stage);
      if (tiles > 1) {
        cursor.advance(sources);
      } else if (index + gridDim.x < sources.schedule.works()) {
        cursor = Walk(sources, sources.schedule[index + gridDim.x]);
      } else {
        cursor.finish();
      }
      registers.fetch(arch::fresh_thread_index(), sources, cursor);
      arch::lds_barrier();
      acc.multiply(arch::fresh_thread_index(), stage);
      arch::lds_barrier();
    }

    acc.store(arguments(), arguments().schedule[index], memory, has_bad_index);
    arch::lds_barrier();
  }
}

template <class C>
LACUNA_KERNEL(C::threads, C::blocks, C::lanes)
void product(const LACUNA_GRID_CONSTANT Arguments arguments) {
  if constexpr (arch::compiles_for(C::chip)) main_loop<C>(arguments, arch::shared_memory<C::shared_bytes>());
}

template <class C>
void launch_kernel(C /*config*/, const Arguments& arguments, const Launch& launch) {
  const uint32_t blocks = std::min<uint32_t>(arguments.schedule.works(), resident_blocks(launch.spec, launch.device));
  arch::launch<product<C>>(blocks, C::threads, C::shared_bytes, launch.stream, arguments, launch.options());
}

}  // namespace lacuna::tiled
