// Fills a Hopper block's stages by TMA.
#pragma once

#include "kernels/structured/hopper/pipeline.hpp"

namespace lacuna::hopper {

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
  bool has_waited = false;
  for_each_tile<C>(arguments, [&](const Tile& tile) {
    const int a_item = tile.item * arguments.a_items;
    const int b_item = tile.item * arguments.b_items;
    LACUNA_ROLLED
    for (int t = 0; t < tile.k_tiles; ++t) {
      const int k = tile.first_k + t * C::k;
      const bool begins_span = t % L::tiles_per_span == 0;
      stages.wait_until_empty();
      stages.full().arrive_expecting(C::stage_bytes + (begins_span ? L::Positions::bytes : 0));
      // As late as can be: all that comes before it runs beside the previous kernel.
      if (!has_waited) arch::wait_for_earlier_kernels();
      has_waited = true;
      LACUNA_UNROLL
      for (int panel = 0; panel < L::panels; ++panel) {
        const int along = panel * L::panel_elements;
        const arch::BoxOrigin origin =
            C::b_along_k ? arch::BoxOrigin{k + along, tile.col, b_item} : arch::BoxOrigin{tile.col + along, k, b_item};
        load(Multicast::b, stages.buffer() + C::values_bytes + panel * L::panel_bytes, arguments.b, origin,
             L::panel_lines, C::panel_line_bytes);
      }
      load(Multicast::a, stages.buffer(), arguments.values, {k >> 1, tile.row, a_item}, C::m, L::values_line_bytes);
      if (begins_span) {
        spans.wait_until_empty();
        load(Multicast::a, spans.buffer(), arguments.positions, {k >> 3, tile.row, a_item}, C::m, C::span_bytes);
        spans.advance();
      }
      stages.advance();
    }
  });
  if (Shared == Multicast::none) return;
  spans.drain();
  stages.drain();
}

}  // namespace lacuna::hopper
