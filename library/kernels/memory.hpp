// How kernels divide shared memory and the workspace, as far as their estimates must know it too.
#pragma once

#include <algorithm>

#include "kernels/kernel_spec.hpp"

namespace lacuna {

// A workspace begins with this many bytes of split-K counters, which kernels expect to be zero and leave so.
inline constexpr int64_t counter_bytes = 4096;

// The threads of a block, in the families without tiles.
inline constexpr int team_threads = 256;

// The epilogue passes a tile through a slab of shared memory. Each line of it is padded by so many accumulators, so
// that the lines stay aligned to 16 bytes and begin in different banks.
inline constexpr int slab_padding = 4;

constexpr int slab_words(int rows, int cols) { return rows * cols + std::max(rows, cols) * slab_padding; }

constexpr int slab_bytes(const KernelSpec& spec, int rows) {
  return spec.tiling.waves.k * slab_words(rows, spec.tiling.tile.n) * accumulator_bytes(spec.operands);
}

// A slab that reuses the stages' memory takes as many rows of the tile as fit.
constexpr int slab_rows(const KernelSpec& spec) {
  int rows = spec.tiling.tile.m;
  while (rows > 16 * spec.tiling.waves.m && slab_bytes(spec, rows) > spec.tiling.stages * spec.stage_bytes) rows /= 2;
  return rows;
}

// For a loop whose own waves fill the stages of shared/stage.hpp.
constexpr KernelSpec with_stages(KernelSpec spec) {
  const auto& [tile, waves, stages, blocks, teams] = spec.tiling;
  spec.threads = waves.m * waves.n * waves.k * facts_of(spec.chip).lanes;
  spec.stage_bytes =
      spec.a_tile_bytes() + spec.b_tile_bytes() + tile.m * static_cast<int>(spec.row().position_bytes(tile.k));
  spec.shared_bytes = std::max(stages * spec.stage_bytes, slab_bytes(spec, slab_rows(spec)));
  spec.split_unit = tile.k;
  return spec;
}

}  // namespace lacuna
