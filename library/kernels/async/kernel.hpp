// The main loop that NVIDIA's asynchronous copies feed.
#pragma once

#include "kernels/async/catalog.hpp"
#include "kernels/async/copy.hpp"
#include "kernels/shared/wave_tile.hpp"

namespace lacuna::async {

using Arguments = StagedArguments;

// A ring of stages in shared memory, all but one of them being filled. Each block makes one tile.
template <class C, class Copies = arch::AsyncCopies>
LACUNA_DEVICE void main_loop(const Arguments& arguments, std::byte* memory) {
  const Work work = arguments.schedule[blockIdx.x];
  Cursor<C> cursor(arguments, work);
  WaveTile<C> acc;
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
    acc.multiply(threadIdx.x, next(full));
  }
  __syncthreads();
  acc.store(arguments, work, memory);
}

template <class C>
LACUNA_KERNEL(C::threads, C::blocks, C::lanes)
void product(const LACUNA_GRID_CONSTANT Arguments arguments) {
  main_loop<C>(arguments, arch::shared_memory<C::shared_bytes>());
}

template <class C>
void launch_kernel(C /*config*/, const Arguments& arguments, const Launch& launch) {
  arch::launch<product<C>>(arguments.schedule.works(), C::threads, C::shared_bytes, launch.stream, arguments,
                           launch.options());
}

}  // namespace lacuna::async
