// The ring of stages between a Hopper block's producer, which fills them by TMA, and the warpgroups that multiply.
#pragma once

#include "arch/nvidia/tma.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"
#include "kernels/shared/tile_store.hpp"

namespace lacuna::hopper {

struct Arguments {
  arch::TensorMap values;
  arch::TensorMap positions;
  arch::TensorMap b;
  arch::TensorMap d;  // if the epilogue is light
  Schedule schedule;
  int k_tiles;
  int stages;
  int a_items;  // 0 if one matrix serves the whole batch, else 1
  int b_items;
  Multicast multicast;
  bool light_epilogue;
  int experiment;
  Output output;
};

// A stage holds values, then B in panels of 128-byte lines, then the positions of 128 of K.
template <class C>
struct Layout {
  static constexpr int tiles_per_unit = 128 / C::k;
  static constexpr int values_line_bytes = C::k / 2 * C::stored;
  static constexpr int panel_lines = C::b_along_k ? C::n : C::k;
  static constexpr int panel_elements = 128 / C::stored;
  static constexpr int panel_bytes = panel_lines * 128;
  static constexpr int panels = C::b_bytes / panel_bytes;
  static constexpr int positions_offset = C::values_bytes + C::b_bytes;
  static constexpr int warpgroups = C::waves_m * C::teams;
  static constexpr int slabs_bytes = warpgroups * KernelSpec::hopper_slab_bytes;
};

// One block's part of a work of the schedule, which counts clusters.
struct Tile {
  int item;
  int row;
  int col;
  int first_k;
  int k_tiles;
  Work work;
};

template <class C, class Visit>
LACUNA_DEVICE void for_each_tile(const Arguments& arguments, Visit visit) {
  const int paired = arguments.multicast == Multicast::none ? 0 : 1;
  const auto place = [&](Multicast shared, uint32_t index) {
    return arguments.multicast == shared ? 2 * index + blockIdx.x % 2 : index;
  };
  LACUNA_ROLLED
  for (uint32_t index = blockIdx.x >> paired; index < arguments.schedule.works(); index += gridDim.x >> paired) {
    const Work work = arguments.schedule[index];
    const int first = work.first_unit * Layout<C>::tiles_per_unit;
    visit(Tile{static_cast<int>(work.item), static_cast<int>(place(Multicast::b, work.tile_row) * C::m),
               static_cast<int>(place(Multicast::a, work.tile_col) * C::n), first * C::k,
               min(work.units * Layout<C>::tiles_per_unit, arguments.k_tiles - first), work});
  }
}

// A thread's place in the ring. Shared memory holds the warpgroups' slabs, the stages, and then the barriers.
template <class C>
class Ring {
 public:
  LACUNA_DEVICE Ring(std::byte* memory, int stages)
      : stages_memory_(memory + Layout<C>::slabs_bytes),
        barriers_(arch::shared_address(stages_memory_) + stages * C::stage_bytes),
        stages_(stages) {}

  // By the lanes of one wave. A stage is empty once each wave of a team, in each block that it feeds, has said so.
  LACUNA_DEVICE void initialise(int lane, int cluster) const {
    if (lane < stages_) {
      full(lane).initialise(1);
      empty(lane).initialise(4 * C::waves_m * cluster);
    }
    if (C::teams > 1 && lane < C::teams) turn(lane).initialise(4 * C::waves_m);
    arch::publish_barriers();
  }

  [[nodiscard]] LACUNA_DEVICE arch::Barrier turn(int team) const { return {barriers_ + 8 * team}; }
  [[nodiscard]] LACUNA_DEVICE arch::Barrier full() const { return full(stage_); }
  [[nodiscard]] LACUNA_DEVICE arch::Barrier empty() const { return empty(stage_); }
  [[nodiscard]] LACUNA_DEVICE std::byte* stage() const { return stages_memory_ + stage_ * C::stage_bytes; }

  LACUNA_DEVICE void wait_until_full() const { full().wait(lap_ % 2); }
  LACUNA_DEVICE void wait_until_empty() const { empty().wait((lap_ + 1) % 2); }

  LACUNA_DEVICE void advance() {
    if (++stage_ < stages_) return;
    stage_ = 0;
    ++lap_;
  }

  LACUNA_DEVICE void skip(uint32_t stages) {
    lap_ += (stage_ + stages) / stages_;
    stage_ = (stage_ + stages) % stages_;
  }

 private:
  [[nodiscard]] LACUNA_DEVICE arch::Barrier full(int stage) const { return {barriers_ + 16 + 16 * stage}; }
  [[nodiscard]] LACUNA_DEVICE arch::Barrier empty(int stage) const { return {barriers_ + 24 + 16 * stage}; }

  std::byte* stages_memory_;
  uint32_t barriers_;
  int stages_;
  int stage_ = 0;
  uint32_t lap_ = 0;
};

// One thread runs ahead through all the block's tiles, so a tile's loads overlap the epilogue of the one before.
template <class C>
LACUNA_DEVICE void produce(const Arguments& arguments, Ring<C> ring) {
  using L = Layout<C>;
  // Of an operand that the cluster shares, each block fetches half the lines for both.
  const auto load = [&](Multicast operand, uint32_t to, const arch::TensorMap& map, arch::BoxOrigin origin, int lines,
                        int line_bytes) {
    if (arguments.multicast == operand) {
      const int skipped = blockIdx.x % 2 * (lines / 2);
      origin.line += skipped;
      arch::multicast_box(to + skipped * line_bytes, map, origin, ring.full());
    } else {
      arch::load_box(to, map, origin, ring.full());
    }
  };
  for_each_tile<C>(arguments, [&](const Tile& tile) {
    const int a_item = tile.item * arguments.a_items;
    const int b_item = tile.item * arguments.b_items;
    arch::wait_for_earlier_kernels();
    LACUNA_ROLLED
    for (int t = 0; t < tile.k_tiles; ++t) {
      const int k = tile.first_k + t * C::k;
      const bool brings_positions = t % L::tiles_per_unit == 0 && !(arguments.experiment & 1);
      const uint32_t stage = arch::shared_address(ring.stage());
      ring.wait_until_empty();
      ring.full().arrive_expecting(brings_positions ? C::stage_bytes : L::positions_offset);
      LACUNA_UNROLL
      for (int panel = 0; panel < L::panels; ++panel) {
        const int along = panel * L::panel_elements;
        const arch::BoxOrigin origin =
            C::b_along_k ? arch::BoxOrigin{k + along, tile.col, b_item} : arch::BoxOrigin{tile.col + along, k, b_item};
        load(Multicast::b, stage + C::values_bytes + panel * L::panel_bytes, arguments.b, origin, L::panel_lines, 128);
      }
      load(Multicast::a, stage, arguments.values, {k / 2, tile.row, a_item}, C::m, L::values_line_bytes);
      if (brings_positions)
        load(Multicast::a, stage + L::positions_offset, arguments.positions, {k / 8, tile.row, a_item}, C::m, 16);
      ring.advance();
    }
  });
  // The other block signals this one's barriers until it has read the last stage, so this one must outlive that.
  if (arguments.multicast == Multicast::none) return;
  LACUNA_ROLLED
  for (int stage = 0; stage < arguments.stages; ++stage) {
    ring.wait_until_empty();
    ring.advance();
  }
}

}  // namespace lacuna::hopper
