// The arrays of a bitmap or of quantised 2:4, after the API has checked their extents. docs/compact.md has the layout.
#pragma once

#include "common/layout.hpp"
#include "formats/structured.hpp"

namespace lacuna {

inline constexpr int segment_cols = LACUNA_BITMAP_SEGMENT;
inline constexpr int smallest_group = 32;
inline constexpr int whole_row_bits = 62;

constexpr bool has_compact_form(lacuna_type type) {
  return type == LACUNA_F16 || type == LACUNA_BF16 || type == LACUNA_F32;
}

// Without codes it also describes plain 2:4, for the passes that take all of these alike.
struct Compact {
  lacuna_type type = LACUNA_F16;  // of the weights
  lacuna_codes codes = LACUNA_CODES_NONE;
  bool is_bitmap = false;
  int group_bits = whole_row_bits;  // 2^this columns share a scale
  View values = {};                 // bytes, if they are codes. Those of a bitmap are one row for all items
  View pattern = {};
  View scales = {};
  View zero_points = {};
  Indices offsets = {};
  int64_t segments = 0;  // in a row
  int64_t entries = 0;   // of a bitmap

  [[nodiscard]] LACUNA_HOST_DEVICE int64_t groups(int64_t cols) const {
    return group_bits == whole_row_bits ? 1 : ceil_div(cols, int64_t{1} << group_bits);
  }
};

using CompactProduct = Product<Compact>;

inline Compact compact_of(const Structured& a, int64_t cols) {
  return {.type = a.type,
          .values = values_of(a),
          .pattern = positions_of(a),
          .segments = ceil_div<int64_t>(cols, segment_cols)};
}

// The positions of quantised 2:4, beside other values.
inline Structured with_values(const Compact& a, const View& values) {
  return {.values = values.data,
          .positions = reinterpret_cast<uint8_t*>(a.pattern.data),
          .type = values.type,
          .values_row_stride = values.row_stride,
          .values_batch_stride = values.batch_stride,
          .positions_row_stride = a.pattern.row_stride,
          .positions_batch_stride = a.pattern.batch_stride};
}

// The rows from this one on.
inline Compact rows_from(Compact a, int64_t item, int64_t row) {
  for (View* view : {&a.values, &a.pattern, &a.scales, &a.zero_points}) begin_at(*view, item, row, 0);
  if (a.offsets.data != nullptr)
    a.offsets.data += (item * a.offsets.batch_stride + row * a.segments) * a.offsets.bytes();
  return a;
}

// The part of a product that makes these rows of D.
inline CompactProduct panel_of(CompactProduct product, int64_t first_row, int64_t rows) {
  product.a = rows_from(product.a, 0, first_row);
  for (View* view : views_like_d(product)) begin_at(*view, 0, first_row, 0);
  product.stored.first_row += first_row;
  product.m = rows;
  return product;
}

}  // namespace lacuna
