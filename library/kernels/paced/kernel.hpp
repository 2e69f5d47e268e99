#pragma once

#include "kernels/launch.hpp"
#include "kernels/paced/epilogue.hpp"
#include "kernels/paced/wave.hpp"

namespace lacuna::paced {

// Blocks are persistent. One that has its compute unit to itself starts its next tile's loads before this tile's
// epilogue; the others need those registers, and overlap each other instead.
template <class C>
LACUNA_DEVICE void main_loop(const Arguments& parameter, std::byte* memory) {
  constexpr bool fetches_early = C::blocks == 1;
  const Inputs first = arch::preloaded(parameter.inputs);
  uint32_t index = grouped_by_chiplet<facts_of(C::chip).chiplets>(blockIdx.x, first.blocks);
  Work work = first.schedule[index];
  Feed<C> feed(first, work, arch::fresh_thread_index() % C::threads, memory);
  const auto start_next_tile = [&] {
    const Inputs inputs = arch::preloaded(arch::fresh_arguments(parameter).inputs);
    work = inputs.schedule[index];
    feed = Feed<C>(inputs, work, arch::fresh_thread_index() % C::threads, memory);
  };

  while (true) {
    Sums<C> sums;
    Wave<C>(sums, feed, memory).add_stages(work.units);
    const Epilogue<C> epilogue(parameter, work, memory);
    const Inputs& inputs = arch::fresh_arguments(parameter).inputs;
    index += inputs.blocks;
    const bool is_last = index >= inputs.schedule.works();
    if (fetches_early && !is_last) start_next_tile();
    epilogue.store(parameter, sums);
    if (is_last) return;
    if (!fetches_early) start_next_tile();
  }
}

template <class C>
LACUNA_KERNEL(C::threads, C::blocks, C::lanes)
void product(const Arguments arguments) {
  if constexpr (arch::compiles_for(C::chip)) main_loop<C>(arguments, arch::shared_memory<C::shared_bytes>());
}

template <class C>
void launch_kernel(C /*config*/, const Arguments& arguments, const Launch& launch) {
  arch::launch<product<C>>(arguments.inputs.blocks, C::threads, C::shared_bytes, launch.stream, arguments);
}

}  // namespace lacuna::paced
