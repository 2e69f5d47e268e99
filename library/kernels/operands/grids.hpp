// The grids of kernels whose blocks each take one piece of work, of which there may be up to 2^31.
#pragma once

#include <algorithm>

#include "kernels/launch.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna {

// Every chip that has several chiplets has this many.
inline constexpr int most_chiplets = std::ranges::max(chips, {}, &ChipFacts::chiplets).chiplets;

LACUNA_DEVICE uint32_t place_in_grid(bool has_chiplets) {
  return has_chiplets ? grouped_by_chiplet<most_chiplets>(blockIdx.x, gridDim.x) : blockIdx.x;
}

template <class Memory>
LACUNA_DEVICE Memory& block_memory() {
  static_assert(sizeof(Memory) % chunk_bytes == 0);
  return *reinterpret_cast<Memory*>(arch::shared_memory<sizeof(Memory)>());
}

// A block's work is the arguments' first_block plus its place in the grid.
template <auto Kernel, class Arguments>
void launch_grids(Arguments arguments, uint32_t blocks, int shared_bytes, const Launch& launch) {
  constexpr uint32_t most_blocks = 1 << 22;  // AMD's grids count their threads in 32 bits
  for (; arguments.first_block < blocks; arguments.first_block += most_blocks) {
    arch::launch<Kernel>(std::min(blocks - arguments.first_block, most_blocks), team_threads, shared_bytes,
                         launch.stream, arguments, launch.options());
  }
}

}  // namespace lacuna
