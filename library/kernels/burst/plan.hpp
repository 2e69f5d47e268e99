// The tiles of one launch, and what lies where in a block's shared memory. The launcher and the estimate go by this.
#pragma once

#include "kernels/burst/catalog.hpp"

namespace lacuna::burst {

// A cluster lies within one of the chip's groups of SMs, which are unequal, so each size leaves some idle.
inline int64_t usable_units(const DeviceTraits& device, int cluster) {
  constexpr int of_132[most_splits] = {132, 132, 117, 120, 110, 102, 105, 120};
  return std::max(device.compute_units * of_132[cluster - 1] / 132 / cluster, 1) * cluster;
}

// Of the next kernel for these types, or 0.
constexpr int narrower_width(const KernelSpec& spec) {
  int narrower = 0;
  for (const int width : widths) {
    if (width < spec.tiling.tile.n && has_width(spec, width)) narrower = width;
  }
  return narrower;
}

struct Grid {
  int rows;  // of a tile
  int cols;
  int64_t row_tiles;
  int64_t col_tiles;
  int64_t blocks;
  int64_t per_unit;  // on the fullest
};

// Of the tiles that need no more rounds than the largest does, the narrowest. Only along K can TMA cut an operand
// anywhere; across it, a tile has whole panels or a part of one.
inline Grid grid_of(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const Extents& tile = spec.tiling.tile;
  const auto cut = [](int64_t extent, int most) {
    return static_cast<int>(std::min<int64_t>(round_up<int64_t>(extent, 8), most));
  };
  Grid grid{};
  grid.row_tiles = ceil_div<int64_t>(shape.m, tile.m);
  const auto even_rows = static_cast<int>(round_up<int64_t>(ceil_div(shape.m, grid.row_tiles), 16));
  grid.rows = cut(shape.m, spec.a_along_k ? even_rows : tile.m);
  if (!spec.a_along_k && grid.rows > 64) grid.rows = tile.m;

  const int64_t column = grid.row_tiles * shape.batch * splits;  // of blocks
  const int64_t units = usable_units(device, splits);
  grid.per_unit = ceil_div(column * ceil_div<int64_t>(shape.n, tile.n), units);
  if (spec.b_along_k) {
    // Wide tiles begin on whole sectors of D. What a narrower kernel can take is left to it.
    const int64_t even_cols = ceil_div(shape.n, grid.per_unit * units / column);
    const int64_t cols = std::max<int64_t>(even_cols, narrower_width(spec) + 1);
    grid.cols = cut(shape.n, static_cast<int>(round_up<int64_t>(cols, tile.n > 64 ? 16 : 8)));
  } else {
    grid.cols = tile.n <= 64 ? cut(shape.n, tile.n) : tile.n;
  }
  grid.col_tiles = ceil_div<int64_t>(shape.n, grid.cols);
  grid.blocks = column * grid.col_tiles;
  return grid;
}

// Shared memory holds the barriers, the slabs, the stages, the positions for two laps round those, and the other
// splits' sums. A stage has B first. The instruction reads a whole tile, and so whatever follows the rows and columns
// that are there.
struct Plan : Grid {
  int warpgroups;
  int k;         // up to a whole instruction
  int split_k;   // the last split may take less
  int resident;  // blocks on a unit
  int stages;
  int b_bytes;  // of a stage
  int stage_bytes;
  int positions_pitch;
  int positions_offset;
  int partials_offset;
  bool partials_replace_stages;
  int shared_bytes;
};

// Places what follows the plan's stages, and returns whether all fits into so many bytes.
inline bool lays_out(Plan& plan, const Candidate& candidate, int room) {
  const KernelSpec& spec = candidate.spec;
  const Extents& tile = spec.tiling.tile;
  const int first_stage = stages_offset(tile.n, 4 * plan.warpgroups);
  plan.positions_offset = first_stage + plan.stages * plan.stage_bytes;
  plan.positions_pitch = static_cast<int>(spec.row().position_bytes(plan.stages * tile.k));
  // Or the rows that a wave reads together would meet in the same banks.
  if (plan.positions_pitch != 0 && plan.positions_pitch % 64 == 0) plan.positions_pitch += 16;
  const int laps = plan.split_k > plan.stages * tile.k ? 2 : 1;
  const int overhang = std::max((64 * plan.warpgroups - plan.rows) * longest_box, (tile.n - plan.cols) * line_bytes);
  const int slabs_end = first_stage + 4 * plan.warpgroups * full_slab_bytes(tile.n);
  const int end = std::max(plan.positions_offset + laps * plan.rows * plan.positions_pitch + overhang, slabs_end);

  const int owned_waves = ceil_div(ceil_div(plan.rows, 16), candidate.splits);
  const int partials_bytes = owned_waves * (candidate.splits - 1) * 16 * tile.n * accumulator_bytes(spec.operands);
  plan.partials_replace_stages = end + partials_bytes > room;
  plan.partials_offset = plan.partials_replace_stages ? slabs_end : end;
  plan.shared_bytes = std::max(end, plan.partials_offset + partials_bytes);
  return plan.shared_bytes <= room && plan.positions_pitch <= longest_box;
}

// Empty if a split would have nothing to do, or the grid is too large.
inline std::optional<Plan> plan_of(const Candidate& candidate) {
  constexpr int most_across = 65535;
  constexpr int reserved_bytes = 1024;  // by NVIDIA, for each block
  const auto& [spec, shape, splits, device] = candidate;
  const Extents& tile = spec.tiling.tile;
  const bool is_empty = std::min({shape.m, shape.n, shape.batch}) == 0;
  if (is_empty || splits < 1 || splits > most_splits || shape.batch > most_across) return std::nullopt;
  Plan plan{};
  static_cast<Grid&>(plan) = grid_of(candidate);
  plan.warpgroups = ceil_div(plan.rows, 64);
  plan.k = static_cast<int>(round_up<int64_t>(shape.k, tile.k / stage_steps));
  plan.split_k = round_up(ceil_div(plan.k, splits), tile.k);
  if (int64_t{splits - 1} * plan.split_k >= plan.k || plan.col_tiles > most_across) return std::nullopt;
  plan.b_bytes = spec.b_tile_bytes() / tile.n * (spec.b_along_k ? plan.cols : tile.n);
  plan.stage_bytes = plan.b_bytes + line_bytes * (spec.a_along_k ? plan.rows : 64 * plan.warpgroups);

  // As many blocks as the unit has work and registers for, unless that leaves them a single stage.
  const int k_tiles = plan.split_k / tile.k;
  const int64_t by_registers = resident_waves(spec) / (4 * plan.warpgroups + 1);
  for (plan.resident = static_cast<int>(std::min(plan.per_unit, by_registers)); plan.resident > 0; --plan.resident) {
    const int room = (hopper::block_bytes + reserved_bytes) / plan.resident - reserved_bytes;
    const int most = std::min({k_tiles, most_stages, room / plan.stage_bytes});
    for (plan.stages = most; plan.stages >= std::min(k_tiles, 2); --plan.stages) {
      if (lays_out(plan, candidate, room)) return plan;
    }
  }
  return std::nullopt;
}

}  // namespace lacuna::burst
