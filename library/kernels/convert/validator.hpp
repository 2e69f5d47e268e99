// Finds the first offset, index or position that a product or a conversion must not follow.
#pragma once

#include "formats/compact_job.hpp"
#include "formats/group.hpp"
#include "kernels/convert/entries.hpp"

namespace lacuna::gpu {

// The GPU finds the place of a fault, and the host then reads what it needs to describe it.
class Validator {
 public:
  using Found = std::optional<Fault>;

  Validator(Queue& queue, const Dimensions& extents) : queue_(&queue), extents_(extents) {}

  static Found find(const View& /*dense*/) { return std::nullopt; }
  [[nodiscard]] Found find(const auto& compressed) const {
    const auto [arrays, lines, extent] = lines_of(compressed, extents_);
    return in_lines(arrays, lines, extent);
  }

  [[nodiscard]] Found find(const Coo& coo) const {
    const Found row = in_array("row_indices", coo.rows, coo.entries, extents_.rows, false);
    const Found col = in_array("col_indices", coo.cols, coo.entries, extents_.cols, false);
    return col && (!row || std::tie(col->item, col->place) < std::tie(row->item, row->place)) ? col : row;
  }

  [[nodiscard]] Found find(const BlockedEll& ell) const {
    Found found = in_slots(ell.indices, ell.block_size, ell.width);
    if (found) found->line = found->place / ell.width;
    return found;
  }

  [[nodiscard]] Found find(const SlotMajorEll& ell) const {
    Found found = in_slots(ell.indices, ell.shape.height, ell.width);
    if (found) found->line = found->place % ceil_div(extents_.rows, ell.shape.height);
    return found;
  }

  [[nodiscard]] Found find(const Structured& arrays) const {
    const Grid bytes{{extents_.rows, position_bytes_per_row(extents_.cols), extents_.batch}};
    const View positions = positions_of(arrays);
    const int64_t bad = queue_->first_where(bytes.lines() * bytes.extents.cols, [=] __device__(int64_t key) {
      const Spot spot = bytes.spot_of(key);
      return !formats::positions_ascend(arrays.positions[positions.index(spot.item, spot.row, spot.col)]);
    });
    if (bad < 0) return std::nullopt;
    const auto [item, row, col] = bytes.spot_of(bad);
    const int byte = queue_->read(arrays.positions + positions.index(item, row, col));
    return Fault{LACUNA_FAULT_POSITIONS, "positions", item, row, positions.index(0, row, col), byte};
  }

  [[nodiscard]] Found find(const Compact& a) const {
    if (!a.is_bitmap) return find(with_values(a, a.values));
    const Dimensions extents = extents_;
    const int64_t bad = queue_->first_where(extents.batch * extents.rows * a.segments, [=] __device__(int64_t number) {
      return fault_in_bitmap(a, extents, number).kind != LACUNA_FAULT_NONE;
    });
    if (bad < 0) return std::nullopt;
    const auto fault = queue_->list<Fault>(1, [=] __device__(int64_t) { return fault_in_bitmap(a, extents, bad); });
    return name_array(queue_->read(fault.data));
  }

  [[nodiscard]] Found in_array(const char* array, const Indices& indices, int64_t count, int64_t extent,
                               bool has_slots) const {
    const int64_t bad = queue_->first_where(extents_.batch * count, [=] __device__(int64_t i) {
      const int64_t index = indices.stored(i / count, i % count);
      const bool is_empty = has_slots && index == empty_slot;
      return !is_empty && !indices.is_within(index, extent);
    });
    return bad < 0 ? Found() : bad_index(array, indices, {bad / count, -1, bad % count}, extent);
  }

  [[nodiscard]] Found in_lines(const Csr& csr, int64_t lines, int64_t extent) const {
    const Indices offsets = csr.offsets;
    if (offsets.data == nullptr) return std::nullopt;
    const int64_t items = csr.entries == 0 ? std::min<int64_t>(extents_.batch, 1) : extents_.batch;
    const int64_t highest = csr.entries + offsets.base;
    const int64_t bad_offset = queue_->first_where(items * (lines + 1), [=] __device__(int64_t i) {
      const int64_t line = i % (lines + 1);
      const int64_t offset = offsets.stored(i / (lines + 1), line);
      return offset > highest || offset < (line == 0 ? offsets.base : offsets.stored(i / (lines + 1), line - 1));
    });

    // Only the items before that one can be followed.
    const Lines sound(csr, lines, bad_offset < 0 ? items : bad_offset / (lines + 1));
    const int64_t bad = queue_->first_where(sound.places(), [=] __device__(int64_t place) {
      const Lines::Entry entry = sound[place];
      return entry.line >= 0 && !csr.indices.is_within(csr.indices.stored(entry.item, entry.index), extent);
    });
    if (bad >= 0) {
      const auto entry = queue_->list<Lines::Entry>(1, [=] __device__(int64_t) { return sound[bad]; });
      return bad_index("indices", csr.indices, queue_->read(entry.data), extent);
    }
    if (bad_offset < 0) return std::nullopt;
    const int64_t item = bad_offset / (lines + 1);
    const int64_t line = bad_offset % (lines + 1);
    const int64_t lowest = line == 0 ? offsets.base : stored(offsets, item, line - 1);
    return Fault{LACUNA_FAULT_OFFSET, "offsets", item, line, line, stored(offsets, item, line), lowest, highest};
  }

 private:
  [[nodiscard]] Found in_slots(const Indices& indices, int64_t size, int64_t width) const {
    return in_array("indices", indices, ceil_div(extents_.rows, size) * width, ceil_div(extents_.cols, size), true);
  }

  [[nodiscard]] int64_t stored(const Indices& indices, int64_t item, int64_t place) const {
    place += item * indices.batch_stride;
    if (indices.wide) return queue_->read(reinterpret_cast<const int64_t*>(indices.data) + place);
    return queue_->read(reinterpret_cast<const int32_t*>(indices.data) + place);
  }

  [[nodiscard]] Fault bad_index(const char* array, const Indices& indices, const Lines::Entry& entry,
                                int64_t extent) const {
    const auto [item, line, place] = entry;
    const int64_t index = stored(indices, item, place);
    return {LACUNA_FAULT_INDEX, array, item, line, place, index, indices.base, extent - 1 + indices.base};
  }

  Queue* queue_;
  Dimensions extents_;
};

}  // namespace lacuna::gpu
