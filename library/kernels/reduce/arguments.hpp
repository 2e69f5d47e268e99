#pragma once

#include "kernels/operands/row_search.hpp"
#include "kernels/reduce/catalog.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::reduce {

struct ReduceArguments {
  int64_t m;
  int64_t n;
  int64_t k;
  SparseRows a;  // without entries if none is to be read
  View b;
  // AMD's scalar unit loads only a flag that begins a word.
  alignas(4) bool b_is_wide;  // every lane may load its columns at once
  alignas(4) bool has_chiplets;
  alignas(4) bool takes_stretches;  // in this launch, and not bands
  int lane_bits;
  int band_rows;
  uint32_t first_block;
  Divisor blocks;  // of a tile
  Divisor tiles;
  uint32_t stretches;  // of an item; 0 if no row is cut
  int stretch_bytes;
  RowSearch search;
  BadRow* bad_row;
  Call call;
  Output output;  // never transposed

  // In the workspace: the number of the row that it begins in, if that is cut, and then a partial result for each lane.
  [[nodiscard]] LACUNA_DEVICE std::byte* stretch_at(uint32_t item, uint32_t tile, uint32_t stretch) const {
    return output.workspace + counter_bytes +
           int64_t{(item * tiles.value() + tile) * stretches + stretch} * stretch_bytes;
  }
};

// An item's entries in stretches of equal length. A row that is longer than one is cut: each stretch that begins in it
// leaves its part of the row in the workspace, under the row's number.
class Stretches {
 public:
  LACUNA_DEVICE Stretches(const ReduceArguments& arguments, uint32_t item, uint32_t tile)
      : all_(entries_of(arguments.a, item, 0, arguments.m)),
        length_(std::max<uint64_t>(ceil_div<uint64_t>(all_.end - all_.first, arguments.stretches), shortest_stretch)),
        bytes_(arguments.stretch_bytes),
        first_(arguments.stretch_at(item, tile, 0)) {
    if (!all_.is_sound(arguments.a)) all_ = {0, 0};
  }

  [[nodiscard]] LACUNA_DEVICE bool cut(const EntryRange& row) const {
    return all_.first <= row.first && row.first <= row.end && row.end <= all_.end && row.end - row.first > length_;
  }

  [[nodiscard]] LACUNA_DEVICE uint64_t start_of(uint32_t stretch) const { return all_.first + stretch * length_; }
  [[nodiscard]] LACUNA_DEVICE bool has(uint32_t stretch) const { return start_of(stretch) < all_.end; }
  // The first that begins at this entry or after it.
  [[nodiscard]] LACUNA_DEVICE uint32_t from(uint64_t entry) const { return ceil_div(entry - all_.first, length_); }

  [[nodiscard]] LACUNA_DEVICE int64_t& row_of(uint32_t stretch) const {
    return *reinterpret_cast<int64_t*>(first_ + int64_t{stretch} * bytes_);
  }

 private:
  EntryRange all_;
  uint64_t length_;
  int bytes_;
  std::byte* first_;
};

}  // namespace lacuna::reduce
