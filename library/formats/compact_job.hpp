// The passes over a compact matrix, which the host and a GPU carry out alike. Each is a number of independent steps.
#pragma once

#include "common/search.hpp"
#include "formats/conversion.hpp"
#include "formats/quantization.hpp"

namespace lacuna {

enum class CompactTask : uint8_t {
  expand,       // from a to the dense view
  decode,       // from a to the view, which lies as a's values do
  list,         // from the bitmap a to csr, whose entries have the same places
  mark,         // from csr, which is stacked and sorted and has no repeats, to the pattern and the offsets of a
  find_scales,  // from plain to the scales and zero points of a. A step fails on a value that is not finite
  encode        // from plain to the codes of a
};

struct CompactJob {
  CompactTask task = CompactTask::expand;
  Dimensions extents{};
  Compact a{};
  View view{};
  Csr csr{};
  Compact plain{};               // the same pattern, without codes
  int64_t* first_bad = nullptr;  // is lowered, as unsigned, to each step that fails

  // A step takes a segment, or all of a longer group.
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t segments_in_step() const {
    const int64_t in_group = (int64_t{1} << a.group_bits) / segment_cols;
    return task == CompactTask::find_scales && in_group > 1 ? in_group : 1;
  }
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t steps_in_row() const {
    const bool has_one_scale =
        task == CompactTask::find_scales && a.group_bits == whole_row_bits;  // even without columns
    return has_one_scale ? 1 : ceil_div(a.segments, segments_in_step());
  }
  [[nodiscard]] int64_t steps() const { return extents.batch * extents.rows * steps_in_row(); }

  // Returns whether the step has succeeded.
  [[nodiscard]] LACUNA_HOST_DEVICE bool run(int64_t step) const {
    const int64_t line = step / steps_in_row();
    const formats::Segment segment(line / extents.rows, line % extents.rows, step % steps_in_row() * segments_in_step(),
                                   extents.cols);
    if (task == CompactTask::find_scales) return find_scales(segment);
    if (task == CompactTask::mark) {
      mark(segment);
    } else if (task == CompactTask::encode) {
      encode(segment);
    } else {
      unpack(segment);
    }
    return true;
  }

 private:
  LACUNA_HOST_DEVICE void unpack(const formats::Segment& segment) const {
    const bool expands = task == CompactTask::expand;
    const int64_t line = view.index(segment.item, segment.row, 0);
    for (int col = 0; expands && col < segment.cols; ++col) {
      formats::store_bits(view, line + (segment.first_col + col) * view.col_stride, 0);
    }
    formats::RowWeights weights(a, segment.item, segment.row);
    segment.for_each_slot(a, [&](const formats::Slot& slot) {
      if (expands && slot.col >= extents.cols) return;
      formats::store_bits(view, line + (expands ? slot.col * view.col_stride : slot.place), weights.bits_at(slot));
      if (task == CompactTask::list) csr.indices.set(0, slot.place, slot.col);
    });
    if (task != CompactTask::list || segment.first_col != 0) return;
    csr.offsets.set(segment.item, segment.row + 1, a.offsets.stored(segment.item, (segment.row + 1) * a.segments));
    if (segment.item == 0 && segment.row == 0) csr.offsets.set(0, 0, a.offsets.stored(0, 0));
  }

  LACUNA_HOST_DEVICE void mark(const formats::Segment& segment) const {
    const int64_t first = csr.offsets.at(segment.item, segment.row);
    const int64_t end = csr.offsets.at(segment.item, segment.row + 1);
    int64_t entry = first + partition_point(end - first, [&](int64_t i) {
                      return csr.indices.at(0, first + i) < segment.first_col;
                    });
    for (int byte = 0; byte < segment.pattern_bytes(); ++byte) {
      uint32_t bits = 0;
      for (; entry < end && csr.indices.at(0, entry) < segment.first_col + 8 * (byte + 1); ++entry) {
        bits |= 1U << (csr.indices.at(0, entry) & 7);
      }
      segment.pattern(a)[byte] = static_cast<uint8_t>(bits);
    }
    a.offsets.set(segment.item, segment.number(a) + 1, entry);
  }

  [[nodiscard]] LACUNA_HOST_DEVICE bool find_scales(const formats::Segment& first) const {
    const int64_t item = first.item;
    const int64_t row = first.row;
    int64_t group = first.first_col >> a.group_bits;
    formats::Range range;
    const auto finish_groups_before = [&](int64_t next) {
      for (; group < next; ++group) {
        const formats::Scaling scaling = range.scaling(a);
        formats::store_bits(a.scales, a.scales.index(item, row, group), formats::rounded_to(a.type, scaling.scale));
        if (a.zero_points.data != nullptr) {
          formats::bytes_of(a.zero_points, item, row)[group] = static_cast<uint8_t>(scaling.zero_point);
        }
        range = {};
      }
    };
    formats::RowWeights weights(plain, item, row);
    bool are_finite = true;
    int64_t end = first.first_col;
    for (int64_t i = 0; i < segments_in_step() && end < extents.cols; ++i) {
      const formats::Segment segment(item, row, end / segment_cols, extents.cols);
      segment.for_each_slot(plain, [&](const formats::Slot& slot) {
        if (slot.col >= extents.cols) return;
        finish_groups_before(slot.col >> a.group_bits);
        const float value = weights[slot];
        are_finite = are_finite && std::fabs(value) <= FLT_MAX;
        if (are_finite) range.add(value);
      });
      end += segment.cols;
    }
    finish_groups_before(a.groups(end));
    return are_finite;
  }

  LACUNA_HOST_DEVICE void encode(const formats::Segment& segment) const {
    formats::RowWeights weights(plain, segment.item, segment.row);
    formats::RowWeights coded(a, segment.item, segment.row);
    uint8_t* codes = formats::bytes_of(a.values, segment.item, segment.row);
    segment.for_each_slot(plain, [&](const formats::Slot& slot) {
      const uint32_t code =
          formats::code_for(a, coded.scaling_at(slot.col), slot.col < extents.cols ? weights[slot] : 0);
      if (a.codes != LACUNA_CODES_I4) {
        codes[slot.place] = static_cast<uint8_t>(code);
      } else {
        codes[slot.place / 2] = static_cast<uint8_t>(slot.place % 2 == 0 ? code : codes[slot.place / 2] | code << 4);
      }
    });
    for (int byte = 0; byte < segment.pattern_bytes(); ++byte) segment.pattern(a)[byte] = segment.pattern(plain)[byte];
    if (!a.is_bitmap) return;
    for (int64_t next = segment.item + segment.number(a) == 0 ? 0 : 1; next <= 1; ++next) {
      a.offsets.set(segment.item, segment.number(a) + next,
                    plain.offsets.stored(segment.item, segment.number(a) + next));
    }
  }
};

// Of the segment with this number among all of a bitmap's. The fault's array is left to name_array.
LACUNA_HOST_DEVICE Fault fault_in_bitmap(const Compact& a, const Dimensions& extents, int64_t number) {
  const int64_t line = number / a.segments;
  const formats::Segment segment(line / extents.rows, line % extents.rows, number % a.segments, extents.cols);
  const auto [item, row, first_col, cols] = segment;
  const int64_t own = segment.number(a);
  const int64_t start = a.offsets.stored(item, own);
  const int64_t end = a.offsets.stored(item, own + 1);
  if (start < 0 || start > a.entries) return {LACUNA_FAULT_OFFSET, nullptr, item, row, own, start, 0, a.entries};
  if (end < start || end > a.entries) return {LACUNA_FAULT_OFFSET, nullptr, item, row, own + 1, end, start, a.entries};
  const int64_t first_byte = a.pattern.index(0, row, first_col / 8);
  const int stored = segment.stored_before(a, cols);
  if (stored != segment.stored_before(a, 8 * segment.pattern_bytes())) {
    const int last = segment.pattern_bytes() - 1;
    return {LACUNA_FAULT_MASK, nullptr, item, row, first_byte + last, segment.pattern(a)[last], 0, -1};
  }
  const lacuna_fault_kind kind = stored == end - start ? LACUNA_FAULT_NONE : LACUNA_FAULT_MASK;
  return {kind, nullptr, item, row, first_byte, stored, end - start, end - start};
}

inline Fault name_array(Fault fault) {
  fault.array = fault.kind == LACUNA_FAULT_OFFSET ? "offsets" : "pattern";
  return fault;
}

}  // namespace lacuna
