// Fills a Hopper block's stages by TMA.
#pragma once

#include "kernels/hopper/pipeline.hpp"

namespace lacuna::hopper {

// Where the stages of a tile begin in A's values and in B. They differ for blocked-ELL, whose stage lies in one slot.
template <class C>
class Depths {
 public:
  struct Pair {
    int values;
    int b;
  };

  LACUNA_DEVICE Depths(const Arguments& arguments, const Tile& tile) : k_(tile.first_k) {
    if constexpr (C::has_slots) {
      uint32_t block_row = tile.row / C::m;
      arguments.slots.tiles_per_block.divide(block_row);
      first_slot_ = tile.item * arguments.slots.indices.batch_stride + block_row * arguments.slots.width;
      arch::wait_for_earlier_kernels();
      look_ahead(arguments.slots);
    }
  }

  LACUNA_DEVICE Pair next(const Arguments& arguments) {
    constexpr int shift = (C::is_2_4 ? 1 : 0) + (C::a_element == 0 ? 1 : 0);  // two nibbles are one element
    Pair pair{k_ >> shift, k_};
    k_ += C::k;
    if constexpr (C::has_slots) {
      const Slots& slots = arguments.slots;
      uint32_t slot = pair.b;
      const int64_t column = slots.indices.from_base(index_) * slots.block_size.value() + slots.block_size.divide(slot);
      // What lies before a tensor reads as zeros.
      pair = slots.names_block(index_) && column < arguments.k ? Pair{pair.values, static_cast<int>(column)}
                                                               : Pair{-C::k, -C::k};
      look_ahead(slots);
    }
    return pair;
  }

 private:
  LACUNA_DEVICE void look_ahead(const Slots& slots) {
    uint32_t slot = k_;
    slots.block_size.divide(slot);
    if (slot < slots.width) index_ = slots.indices.stored(0, first_slot_ + slot);
  }

  int k_;
  int64_t first_slot_ = 0;
  int64_t index_ = empty_slot;  // of the next stage
};

// One thread runs ahead through all the block's tiles, so a tile's loads overlap the epilogue of the one before.
template <class C, Multicast Shared>
LACUNA_DEVICE void produce(const Arguments& arguments, Pipeline<C> pipeline) {
  using L = Layout<C>;
  auto& stages = pipeline.stages;
  auto& spans = pipeline.spans;
  // Of an operand that the cluster shares, each block fetches half the lines for both.
  const auto load = [&](Multicast operand, const std::byte* to, const arch::TensorMap& map, arch::BoxOrigin origin,
                        int lines, int line_bytes) {
    if (operand == Shared) {
      const int skipped = blockIdx.x % 2 * (lines / 2);
      origin.line += skipped;
      arch::multicast_box(arch::shared_address(to) + skipped * line_bytes, map, origin, stages.full());
    } else {
      arch::load_box(arch::shared_address(to), map, origin, stages.full());
    }
  };
  const int stage_bytes = C::stage_bytes - (is_coded<C> ? arguments.absent_bytes : 0);
  bool has_waited = false;
  for_each_tile<C>(arguments, [&](const Tile& tile) {
    const int a_item = tile.item * arguments.a_items;
    const int b_item = tile.item * arguments.b_items;
    Depths<C> depths(arguments, tile);
    LACUNA_ROLLED
    for (int t = 0; t < tile.k_tiles; ++t) {
      const auto [values_k, k] = depths.next(arguments);
      const bool begins_span = C::is_2_4 && t % L::tiles_per_span == 0;
      const bool is_last_span = k == arguments.last_span_k;
      const int span_bytes = is_last_span ? arguments.last_span_bytes : L::Positions::bytes;
      stages.wait_until_empty();
      stages.full().arrive_expecting(stage_bytes + (begins_span ? span_bytes : 0));
      // As late as can be: all that comes before it runs beside the previous kernel.
      if (!has_waited) arch::wait_for_earlier_kernels();
      has_waited = true;
      LACUNA_UNROLL
      for (int panel = 0; panel < L::panels; ++panel) {
        const int along = panel * L::panel_elements;
        const arch::BoxOrigin origin =
            C::b_along_k ? arch::BoxOrigin{k + along, tile.col, b_item} : arch::BoxOrigin{tile.col + along, k, b_item};
        load(Multicast::b, stages.buffer() + C::a_tile_bytes + panel * L::panel_bytes, arguments.b, origin,
             L::panel_lines, L::panel_line_bytes);
      }
      if constexpr (C::a_along_k) {
        load(Multicast::a, stages.buffer(), arguments.values, {values_k, tile.row, a_item}, C::m, L::values_line_bytes);
      } else {
        LACUNA_UNROLL
        for (int row = 0; row < C::m; row += 64) {
          load(Multicast::a, stages.buffer() + row * L::values_line_bytes, arguments.values,
               {tile.row + row, values_k, a_item}, C::k, L::values_line_bytes);
        }
      }
      if (begins_span) {
        spans.wait_until_empty();
        load(Multicast::a, spans.buffer(), is_last_span ? arguments.last_positions : arguments.positions,
             {k >> 3, tile.row, a_item}, C::m, L::span_bytes);
        spans.advance();
      }
      stages.advance();
    }
  });
  if (Shared == Multicast::none) return;
  if (C::is_2_4) spans.drain();
  stages.drain();
}

}  // namespace lacuna::hopper
