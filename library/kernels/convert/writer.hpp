// From entries into each format: first its pattern, with zeros for values, and then each value into its place.
#pragma once

#include "formats/group.hpp"
#include "formats/weights.hpp"
#include "kernels/convert/entries.hpp"

namespace lacuna::gpu {

// Arrays whose pattern is written, with ascending indices.
class Writer {
 public:
  explicit Writer(const Matrix& to) : elements_(to.type), route_(route_of(to)) {
    if (const auto* arrays = std::get_if<Structured>(&to.arrays)) {
      values_ = values_of(*arrays);
      positions_ = positions_of(*arrays);
    } else if (const auto* csr = std::get_if<Csr>(&to.arrays)) {
      values_ = csr->values;
      offsets_ = csr->offsets;
      indices_ = csr->indices;
    } else if (const auto* ell = std::get_if<BlockedEll>(&to.arrays)) {
      values_ = ell->values;
      indices_ = ell->indices;
      block_size_ = ell->block_size;
      width_ = ell->width;
    } else {
      values_ = std::get<View>(to.arrays);
    }
  }

  // A value that the pattern has no place for is left out.
  LACUNA_HOST_DEVICE void store(const Spot& spot, const formats::Element& value) const {
    const int64_t place = place_in_row(spot);
    if (place >= 0) elements_.store(values_, values_.index(spot.item, spot.row, place), value);
  }

 private:
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t place_in_row(const Spot& spot) const {
    const auto [item, row, col] = spot;
    if (route_ == LACUNA_ROUTE_DENSE) return col;
    if (route_ == LACUNA_ROUTE_2_4) {
      const int nibble = static_cast<int>(positions_.data[positions_.index(item, row, col / 8)]) >> (col & 4);
      if (col % 4 == (nibble & 3)) return col / 4 * 2;
      return col % 4 == (nibble >> 2 & 3) ? col / 4 * 2 + 1 : -1;
    }
    const bool is_csr = route_ == LACUNA_ROUTE_CSR;
    const int64_t first = is_csr ? offsets_.at(item, row) : row / block_size_ * width_;
    const int64_t count = is_csr ? offsets_.at(item, row + 1) - first : width_;
    const int64_t index = col / block_size_;
    // As unsigned, an empty slot comes last.
    const int64_t slot = partition_point(count, [&](int64_t i) {
      return static_cast<uint64_t>(indices_.at(item, first + i)) < static_cast<uint64_t>(index);
    });
    if (slot == count || indices_.at(item, first + slot) != index) return -1;
    return is_csr ? first + slot : (slot - index) * block_size_ + col;
  }

  formats::Elements elements_;
  lacuna_route route_;
  View values_;
  View positions_;
  Indices offsets_;
  Indices indices_;
  int64_t block_size_ = 1;
  int64_t width_ = 0;
};

struct BitmapWriter {
  Compact bitmap;

  LACUNA_DEVICE void store(const Spot& spot, const formats::Element& value) const {
    const int64_t place = formats::place_in_bitmap(bitmap, spot.item, spot.row, spot.col);
    if (place >= 0) formats::store_bits(bitmap.values, place, static_cast<uint32_t>(value.words[0]));
  }
};

// No entry repeats.
template <class AnyWriter>
void move_values(const Reader& reader, const AnyWriter& writer, void* stream) {
  for_each(reader.places(), stream, [=] __device__(int64_t place) {
    const Reader::Stored stored = reader[place];
    if (stored.exists) writer.store(stored.spot, reader.value(stored));
  });
}

template <class AnyWriter>
void write_values(const Queue& queue, const Entries& entries, const AnyWriter& writer) {
  queue.each(entries.keys.count, [=] __device__(int64_t i) { writer.store(entries.spot(i), entries.value(i)); });
}

inline void clear(const Queue& queue, View view, Dimensions extents) {
  if (by_columns(view)) {
    view = transposed(view);
    std::swap(extents.rows, extents.cols);
  }
  const Grid grid{extents};
  const formats::Elements elements(view.type);
  queue.each(grid.lines() * extents.cols, [=] __device__(int64_t key) {
    const Spot spot = grid.spot_of(key);
    elements.store(view, view.index(spot.item, spot.row, spot.col), {});
  });
}

// Of keys that count `scale` to a line.
inline void write_offsets(const Queue& queue, const Keys& keys, int64_t scale, int64_t lines, const Indices& offsets) {
  queue.each(lines + 1, [=] __device__(int64_t line) { offsets.set(0, line, keys.rank_of(line * scale)); });
}

inline void write_slots(const Queue& queue, const Blocks& blocks, const BlockedEll& ell) {
  queue.each(blocks.grid.lines() * ell.width, [=] __device__(int64_t place) {
    const int64_t line = place / ell.width;
    const int64_t block = blocks.first_in(line) + place % ell.width;
    const int64_t cols = blocks.grid.extents.cols;
    const int64_t col = block < blocks.keys.count ? blocks.keys[block] - line * cols : cols;
    ell.indices.set(0, place, col < cols ? col : empty_slot - ell.indices.base);
  });
}

// One bit for each position of the group that has an entry. Where more than two have, stored zeros give way.
LACUNA_HOST_DEVICE uint32_t taken_positions(const Entries& entries, const Spot& group) {
  const uint64_t first = entries.grid.key_of(group);
  const uint64_t end = first + formats::smaller<int64_t>(4, entries.grid.extents.cols - group.col);
  uint32_t stored = 0;
  uint32_t non_zero = 0;
  for (int64_t i = entries.keys.rank_of(first); i < entries.keys.count && entries.keys[i] < end; ++i) {
    stored |= 1U << (entries.keys[i] - first);
    if (!entries.is_zero(i)) non_zero |= 1U << (entries.keys[i] - first);
  }
  return __builtin_popcount(stored) > 2 ? non_zero : stored;
}

inline void write_positions(Queue& queue, const Entries& entries, const Structured& arrays) {
  const auto [rows, cols, batch] = entries.grid.extents;
  const Grid groups{{rows, ceil_div<int64_t>(cols, 4), batch}};
  const int64_t crowded = queue.first_where(groups.lines() * groups.extents.cols, [=] __device__(int64_t key) {
    const Spot group = groups.spot_of(key);
    return __builtin_popcount(taken_positions(entries, {group.item, group.row, 4 * group.col})) > 2;
  });
  if (crowded >= 0) {
    const Spot group = groups.spot_of(crowded);
    refuse_group("the matrix", entries.grid.extents, group.item, group.row, group.col);
  }

  const Grid bytes{{rows, position_bytes_per_row(cols), batch}};
  const View positions = positions_of(arrays);
  queue.each(bytes.lines() * bytes.extents.cols, [=] __device__(int64_t key) {
    const Spot spot = bytes.spot_of(key);
    uint32_t byte = 0;
    for (int half = 0; half < 8; half += 4) {
      const Spot group{spot.item, spot.row, 8 * spot.col + half};
      const uint32_t taken = group.col < entries.grid.extents.cols ? taken_positions(entries, group) : 0;
      byte |= formats::nibble_for(taken) << half;
    }
    positions.data[positions.index(spot.item, spot.row, spot.col)] = static_cast<std::byte>(byte);
  });
}

}  // namespace lacuna::gpu
