#pragma once

#include "formats/formats.hpp"
#include "kernels/shared/bad_rows.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna {

// Which columns a blocked-ELL matrix's values stand in.
struct Slots {
  Indices indices;
  Divisor block_size;
  Divisor tiles_per_block;  // along M
  int64_t width = 0;
  uint64_t block_cols = 0;
  BadRow* bad_row = nullptr;

  // The main loops pass over any other slot as an empty one.
  [[nodiscard]] LACUNA_DEVICE bool names_block(int64_t index) const { return indices.from_base(index) < block_cols; }

  // Of the row of blocks that holds this row of tiles.
  [[nodiscard]] LACUNA_DEVICE const std::byte* indices_of(uint32_t item, uint32_t tile_row) const {
    tiles_per_block.divide(tile_row);
    return indices.data + (item * indices.batch_stride + tile_row * width) * indices.bytes();
  }

  // In the row of blocks that holds this row of tiles. Every wave looks for itself, so that none waits for another.
  template <int Lanes>
  [[nodiscard]] LACUNA_DEVICE bool finds_bad_index(uint32_t item, uint32_t tile_row) const {
    uint32_t block_row = tile_row;
    tiles_per_block.divide(block_row);
    bool found = false;
    LACUNA_ROLLED
    for (int slot = arch::fresh_thread_index() % Lanes; slot < width; slot += Lanes) {
      const int64_t index = indices.stored(item, block_row * width + slot);
      found |= index != empty_slot && !names_block(index);
    }
    if (found) report_bad_row(bad_row, item, int64_t{block_row} * block_size.value());
    return arch::any_lane(found);
  }
};

}  // namespace lacuna
