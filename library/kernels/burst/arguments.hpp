// What a block is told, and which part of the product it takes from that.
#pragma once

#include "arch/nvidia/tma.hpp"
#include "kernels/burst/catalog.hpp"
#include "kernels/shared/lines.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::burst {

// All that a block needs for its first load. It fits one line of the constant cache, as each further one takes 55 ns.
struct Loads {
  Divisor splits;
  uint16_t rows;
  uint16_t cols;
  uint32_t last_row;  // at which a tile begins
  uint32_t last_col;
  uint32_t k;
  uint32_t split_k;
  uint32_t lap_k;
  uint32_t b_bytes;
  uint32_t stage_bytes;
  uint32_t step_bytes;  // that arrive for each instruction
  uint32_t positions_offset;
  uint32_t positions_bytes;  // that arrive for each lap but the first
  uint32_t waves;            // that multiply; the one after them loads
  uint16_t a_items;          // 0 if one matrix serves the whole batch, else 1
  uint16_t b_items;

  [[nodiscard]] LACUNA_HOST_DEVICE unsigned threads() const { return 32 * waves + 32; }
};
static_assert(sizeof(Loads) == 64);

struct Arguments {
  Loads loads;
  ByteLines all_positions;
  uint32_t positions_of_row;  // in bytes
  int row_lane_bits;          // a lap of those takes a chunk for each of at most 2 to this many lanes
  uint32_t positions_pitch;
  int m;
  int n;
  uint32_t partials_offset;
  bool partials_replace_stages;
  bool register_epilogue;
  bool d_aligned;
  bool may_store_in_full;  // through the shared epilogue, in some wave
  bool is_plain;           // the sums go to D as they are, in whole chunks
  bool pools_slabs;        // of a warpgroup, so that even its waves without rows have to take part
  dim3 blocks;             // for the launch, as is the next
  int shared_bytes;
  Output output;
  arch::TensorMap values;
  arch::TensorMap positions;
  arch::TensorMap b;
  // For a last stage of fewer instructions. Filling whole boxes up with zeros would take longer than loading them.
  arch::TensorMap last_values;
  arch::TensorMap last_b;
};

// Along the grid's x lie the splits of a tile, which are a cluster, and then the tiles of a column.
struct Share {
  uint32_t split;
  uint32_t row;
  uint32_t col;
  uint32_t item;
  uint32_t first_k;
  uint32_t k;
  bool wraps;  // whether K takes more than one lap round the stages

  LACUNA_DEVICE explicit Share(const Loads& loads)
      : row(blockIdx.x), col(min(blockIdx.y * loads.cols, loads.last_col)), item(blockIdx.z) {
    split = loads.splits.divide(row);
    row = min(row * loads.rows, loads.last_row);
    first_k = split * loads.split_k;
    k = min(loads.k - first_k, loads.split_k);
    wraps = k > loads.lap_k;
  }
};

// Each stage has a barrier that says when it is full, and then one that says when it is empty. A spare one of those
// comes first, for a wave that has no stage to give back. Behind them, each wave has one for the other splits' sums.
struct Barriers {
  static constexpr int pair_bytes = 16;
  uint32_t first;

  LACUNA_DEVICE explicit Barriers(std::byte* memory) : first(arch::shared_address(memory) + pair_bytes) {}

  [[nodiscard]] LACUNA_DEVICE arch::Barrier full(int stage) const { return {first + pair_bytes * stage}; }
  [[nodiscard]] LACUNA_DEVICE static arch::Barrier empty(arch::Barrier full) { return {full.address + 8}; }
  [[nodiscard]] LACUNA_DEVICE arch::Barrier spare() const { return empty(full(-1)); }
  [[nodiscard]] LACUNA_DEVICE arch::Barrier partials(int wave) const { return {full(most_stages).address + 8 * wave}; }
};

// Where a stage's operands lie. B comes in panels, whose lines TMA can swizzle; values along M are panels of 64 rows.
template <class C>
struct Panels {
  static constexpr int step_k = C::k / stage_steps;
  static constexpr int line_bytes = hopper::panel_line_bytes(C::spec);
  static constexpr int elements = line_bytes / C::multiplied;
  static constexpr int count = (C::b_along_k ? C::k : C::n) / elements;

  LACUNA_DEVICE static uint32_t bytes(const Loads& loads) {
    return C::b_along_k ? loads.b_bytes / count : C::k * line_bytes;
  }
};

}  // namespace lacuna::burst
