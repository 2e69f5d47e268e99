// What a Hopper block's producer and the warpgroups that multiply have in common: the tiles, and the buffers between
// them.
#pragma once

#include "arch/nvidia/tma.hpp"
#include "kernels/hopper/catalog.hpp"
#include "kernels/operands/slots.hpp"
#include "kernels/shared/group_arrays.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"
#include "kernels/shared/shared_tile.hpp"
#include "kernels/shared/tile_store.hpp"

namespace lacuna::hopper {

template <class C>
inline constexpr bool is_coded = C::spec.has_codes();

struct Arguments {
  arch::TensorMap values;
  arch::TensorMap positions;
  arch::TensorMap last_positions;  // for a span that K ends in
  arch::TensorMap b;
  arch::TensorMap d;
  Schedule schedule;
  uint32_t last_row;  // at which a tile begins
  uint32_t last_col;
  int k_tiles;
  int last_span_k;  // where that span begins, if there is one
  int last_span_bytes;
  int stages;
  int a_items;  // 0 if one matrix serves the whole batch, else 1
  int b_items;
  Multicast multicast;
  bool register_epilogue;
  bool stores_by_tma;
  Output output;
  Slots slots;
  int k;  // the rows of B
  int m;
  int n;
  int absent_bytes;  // of a stage, whose boxes of B leave out the columns that B lacks
  GroupArrays groups;
};

// A stage holds values, then B in panels; values that run along M are panels of 64 rows. A unit is the 128 of K whose
// positions fill a chunk of each row, or a stage that is longer.
template <class C>
struct Layout {
  static constexpr int span_bytes = hopper::span_bytes(C::spec);
  static constexpr int panel_line_bytes = hopper::panel_line_bytes(C::spec);
  static constexpr int tiles_per_unit = C::spec.split_unit / C::k;
  static constexpr int values_line_bytes = C::a_tile_bytes / C::m;
  static_assert(C::is_2_4 || values_line_bytes == 128);
  static constexpr int panel_lines = C::b_along_k ? C::n : C::k;
  static constexpr int panel_elements = panel_line_bytes / C::multiplied;
  static constexpr int panel_bytes = panel_lines * panel_line_bytes;
  static constexpr int panels = C::b_tile_bytes / panel_bytes;
  static constexpr int tiles_per_span = C::is_2_4 ? 8 * span_bytes / C::k : 1;
  using Positions = SharedTile<C::m, span_bytes>;
  static constexpr int warpgroups = C::waves_m * C::waves_k * C::teams;
  static constexpr int working_threads = 128 * warpgroups + 32;
  static constexpr int slab_bytes = warpgroup_slab_bytes(C::spec);
  static constexpr int slabs_bytes = warpgroups * slab_bytes;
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
  const auto start = [&](Multicast shared, uint32_t index, uint32_t extent, uint32_t last) {
    return static_cast<int>(min((arguments.multicast == shared ? 2 * index + blockIdx.x % 2 : index) * extent, last));
  };
  LACUNA_ROLLED
  for (uint32_t index = blockIdx.x >> paired; index < arguments.schedule.works(); index += gridDim.x >> paired) {
    const Work work = arguments.schedule[index];
    const int first = work.first_unit * Layout<C>::tiles_per_unit;
    visit(Tile{static_cast<int>(work.item), start(Multicast::b, work.tile_row, C::m, arguments.last_row),
               start(Multicast::a, work.tile_col, C::n, arguments.last_col), first * C::k,
               min(work.units * Layout<C>::tiles_per_unit, arguments.k_tiles - first), work});
  }
}

// A thread's place in a ring of buffers. Each has a barrier that says when it is empty.
template <int Bytes>
class Ring {
 public:
  LACUNA_DEVICE Ring(std::byte* memory, uint32_t barriers, int size)
      : memory_(memory), barriers_(barriers), size_(size) {}

  [[nodiscard]] LACUNA_DEVICE std::byte* buffer() const { return memory_ + index_ * Bytes; }
  [[nodiscard]] LACUNA_DEVICE uint32_t offset_in_chunks() const { return index_ * (Bytes / chunk_bytes); }
  [[nodiscard]] LACUNA_DEVICE arch::Barrier empty() const { return {barriers_ + 16 * index_}; }
  [[nodiscard]] LACUNA_DEVICE arch::Barrier full() const { return {barriers_ + 16 * index_ + 8}; }

  LACUNA_DEVICE void wait_until_full() const { full().wait(lap_ % 2); }
  LACUNA_DEVICE void wait_until_empty() const {
    if (lap_ != 0) empty().wait((lap_ + 1) % 2);
  }

  LACUNA_DEVICE void advance(bool condition = true) {
    index_ += condition ? 1 : 0;
    lap_ += index_ == size_ ? 1 : 0;
    index_ = index_ == size_ ? 0 : index_;
  }

  LACUNA_DEVICE void skip(uint32_t buffers) {
    lap_ += (index_ + buffers) / size_;
    index_ = (index_ + buffers) % size_;
  }

  // The other block of a cluster signals this one's barriers until it has read the last buffer.
  LACUNA_DEVICE void drain() {
    LACUNA_ROLLED
    for (int i = 0; i < size_; ++i, advance()) wait_until_empty();
  }

 private:
  std::byte* memory_;
  uint32_t barriers_;
  int size_;
  int index_ = 0;
  uint32_t lap_ = 0;
};

// Shared memory holds the warpgroups' slabs, two spans of positions, the stages, and then pairs of barriers: the teams'
// turns, the spans' and the stages'. A span arrives with the first stage that needs it.
template <class C>
struct Pipeline {
  using L = Layout<C>;
  static constexpr int stages_offset = L::slabs_bytes + 2 * L::Positions::bytes;

  LACUNA_DEVICE Pipeline(std::byte* memory, int stage_count)
      : barriers(arch::shared_address(memory) + stages_offset + stage_count * C::stage_bytes),
        spans(memory + L::slabs_bytes, barriers + 16, 2),
        stages(memory + stages_offset, barriers + 48, stage_count) {}

  // By one thread. A buffer is empty once each wave of a team, in each block that it feeds, has said so.
  LACUNA_DEVICE void initialise(int cluster) const {
    constexpr int team_waves = 4 * C::waves_m * C::waves_k;
    // All that there is room for: a loop over those in use would pay a fence for each.
    LACUNA_UNROLL
    for (int i = C::teams > 1 ? 0 : 2; i < barrier_bytes / 8; ++i) {
      arch::Barrier{barriers + 8 * i}.initialise(i < 2 ? team_waves : (i % 2 == 0 ? team_waves * cluster : 1));
    }
    arch::publish_barriers();
  }

  [[nodiscard]] LACUNA_DEVICE arch::Barrier turn(int team) const { return {barriers + 8 * team}; }

  LACUNA_DEVICE void skip(uint32_t k_tiles) {
    stages.skip(k_tiles);
    if constexpr (C::is_2_4) spans.skip(ceil_div<uint32_t>(k_tiles, L::tiles_per_span));
  }

  uint32_t barriers;
  Ring<L::Positions::bytes> spans;
  Ring<C::stage_bytes> stages;
};

}  // namespace lacuna::hopper
