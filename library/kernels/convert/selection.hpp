// The entries that a conversion keeps.
#pragma once

#include "formats/ranking.hpp"
#include "kernels/convert/entries.hpp"
#include "kernels/convert/groups.hpp"

namespace lacuna::gpu {

// The sum of its magnitudes, row by row as on the host, so that ties fall alike.
LACUNA_HOST_DEVICE double weight_of(const Entries& entries, const Spot& block, int64_t size) {
  const Dimensions& extents = entries.grid.extents;
  const int64_t cols = formats::smaller(size, extents.cols - block.col * size);
  double weight = 0;
  for (int64_t row = block.row * size; row < (block.row + 1) * size && row < extents.rows; ++row) {
    const uint64_t first = entries.grid.key_of({block.item, row, block.col * size});
    for (int64_t i = entries.keys.rank_of(first); i < entries.keys.count && entries.keys[i] < first + cols; ++i) {
      weight += entries.elements.magnitude(entries.value(i));
    }
  }
  return weight;
}

// Two stable sorts put the blocks of each item, or of each row of blocks, in order from the first to keep.
inline Entries without_light_blocks(const Queue& queue, const Entries& entries, const Selection& selection) {
  const Blocks blocks = blocks_of(queue, entries, selection.block_size);
  const int64_t count = blocks.keys.count;
  const Keys lightness = queue.list<uint64_t>(count, [=] __device__(int64_t i) {
    return formats::lightness_of(weight_of(entries, blocks.grid.spot_of(blocks.keys[i]), blocks.size));
  });
  const Places heaviest = queue.sort(lightness, UINT64_MAX).order;

  const int64_t rivals = (selection.sparsity_by_row ? 1 : blocks.grid.extents.rows) * blocks.grid.extents.cols;
  const Sorted contests =
      queue.sort(queue.list<uint64_t>(count, [=] __device__(int64_t i) { return blocks.keys[heaviest[i]] / rivals; }),
                 blocks.grid.last_key() / rivals);

  const int64_t kept = formats::blocks_to_keep(selection.sparsity, rivals);
  bool* const stays = queue.scratch().array_of<bool>(count);
  queue.each(count, [=] __device__(int64_t i) {
    stays[heaviest[contests.order[i]]] = i - contests.keys.rank_of(contests.keys[i]) < kept;
  });
  return keep_if(queue, entries, [=] __device__(int64_t i) { return stays[blocks.number_of(entries.spot(i))]; });
}

// The 4x4 tiles that hold anything go side by side into a dense matrix, for the pruning that dense matrices get.
inline Entries pruned_to_2_4(const Queue& queue, const Entries& entries, lacuna_prune prune) {
  const Blocks tiles = blocks_of(queue, entries, 4);
  const lacuna_type type = entries.values.type;
  const int64_t cols = 4 * tiles.keys.count;
  const View dense{queue.scratch().allocate(4 * cols, size_of(type)), type, false, cols, 1};
  const Places places = queue.list<int64_t>(entries.keys.count, [=] __device__(int64_t i) {
    const Spot spot = entries.spot(i);
    return dense.index(0, spot.row % 4, 4 * tiles.number_of(spot) + spot.col % 4);
  });
  queue.fill_bytes(dense.data, 0, 4 * cols * size_of(type));
  queue.each(places.count, [=] __device__(int64_t i) { entries.elements.store(dense, places[i], entries.value(i)); });
  launch_format_job({.task = FormatTask::prune,
                     .by_tiles = prune == LACUNA_PRUNE_TILE,
                     .extents = {4, cols, 1},
                     .dense = dense,
                     .pruned = dense},
                    queue.stream());
  return keep_if(queue, entries, [=] __device__(int64_t i) {
    return !entries.elements.is_zero(entries.elements.load(dense, places[i]));
  });
}

inline Entries selected_entries(Queue& queue, const Matrix& matrix, const Selection& selection) {
  Entries entries = entries_of(queue, matrix, selection.keep_zeros);
  if (entries.overflow_key >= 0) {
    const Spot spot = entries.grid.spot_of(entries.overflow_key);
    refuse_sum(matrix, spot.item, spot.row, spot.col);
  }
  if (selection.sparsity > 0 && entries.keys.count > 0) entries = without_light_blocks(queue, entries, selection);
  if (selection.prune != LACUNA_PRUNE_NONE && entries.keys.count > 0) {
    entries = pruned_to_2_4(queue, entries, selection.prune);
  }
  return entries;
}

}  // namespace lacuna::gpu
