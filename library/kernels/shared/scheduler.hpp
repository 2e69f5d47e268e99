// Assigns a product's tiles, and the splits of their K, to blocks.
#pragma once

#include <algorithm>
#include <bit>

#include "arch/device.hpp"

namespace lacuna {

// Divides numbers below 2^31 by a multiplication: a GPU has no divider, and this is on every block's way to its first
// load.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int64_t divisor)
      : divisor_(static_cast<uint32_t>(divisor)),
        shift_(std::bit_width(divisor_ - 1)),
        multiplier_(static_cast<uint32_t>(ceil_div<uint64_t>(uint64_t{1} << (31 + shift_), divisor_))) {}

  [[nodiscard]] LACUNA_HOST_DEVICE uint32_t value() const { return divisor_; }

  // Leaves the quotient in number, and returns the remainder.
  LACUNA_HOST_DEVICE uint32_t divide(uint32_t& number) const {
    const auto quotient = static_cast<uint32_t>(uint64_t{2 * number} * multiplier_ >> 32) >> shift_;
    const uint32_t remainder = number - quotient * divisor_;
    number = quotient;
    return remainder;
  }

 private:
  uint32_t divisor_ = 1;
  uint32_t shift_ = 0;
  uint32_t multiplier_ = 1U << 31;
};

struct Work {
  uint32_t item;  // of the batch
  uint32_t tile_row;
  uint32_t tile_col;
  uint32_t tile;  // numbers the tiles of the whole batch
  uint32_t split;
  int first_unit;  // of K
  int units;
};

// Tiles go down a band of rows, then along it, so that the blocks in flight share few strips of A and of B in L2.
class Schedule {
 public:
  Schedule() = default;
  Schedule(int64_t tile_rows, int64_t tile_cols, int64_t batch, int64_t k_units, int splits, int64_t band_rows)
      : works_(static_cast<uint32_t>(tile_rows * tile_cols * batch * splits)),
        whole_bands_(static_cast<uint32_t>(tile_rows / band_rows)),
        units_(static_cast<int>(k_units / splits)),
        longer_splits_(static_cast<int>(k_units % splits)),
        splits_(splits),
        item_tiles_(tile_rows * tile_cols),
        band_tiles_(band_rows * tile_cols),
        band_rows_(band_rows),
        last_band_rows_(std::max<int64_t>(tile_rows % band_rows, 1)) {}

  [[nodiscard]] LACUNA_HOST_DEVICE uint32_t works() const { return works_; }
  [[nodiscard]] LACUNA_HOST_DEVICE int splits() const { return static_cast<int>(splits_.value()); }

  [[nodiscard]] LACUNA_HOST_DEVICE int units_of(uint32_t index) const { return (*this)[index].units; }

  [[nodiscard]] LACUNA_HOST_DEVICE Work operator[](uint32_t index) const {
    Work work;
    work.split = splits_.divide(index);
    work.tile = index;
    uint32_t band = item_tiles_.divide(index);
    work.item = index;
    work.tile_col = band_tiles_.divide(band);
    const uint32_t row = band < whole_bands_ ? band_rows_.divide(work.tile_col) : last_band_rows_.divide(work.tile_col);
    work.tile_row = band * band_rows_.value() + row;
    const int split = static_cast<int>(work.split);
    work.first_unit = split * units_ + (split < longer_splits_ ? split : longer_splits_);
    work.units = units_ + (split < longer_splits_ ? 1 : 0);
    return work;
  }

 private:
  uint32_t works_ = 0;
  uint32_t whole_bands_ = 0;
  int units_ = 0;
  int longer_splits_ = 0;
  Divisor splits_;
  Divisor item_tiles_;
  Divisor band_tiles_;
  Divisor band_rows_;
  Divisor last_band_rows_;
};

// The hardware hands blocks to the chiplets in turn. This renumbers them so that each chiplet, with its own L2, gets
// a run of neighbouring work.
template <uint32_t Chiplets>
LACUNA_HOST_DEVICE uint32_t grouped_by_chiplet(uint32_t block, uint32_t blocks) {
  const uint32_t chiplet = block % Chiplets;
  const uint32_t fuller_chiplets = blocks % Chiplets;
  return chiplet * (blocks / Chiplets) + (chiplet < fuller_chiplets ? chiplet : fuller_chiplets) + block / Chiplets;
}

}  // namespace lacuna
