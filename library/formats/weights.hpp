// How the weights of a compact matrix are found and decoded, one by one. The host and the GPUs share it.
#pragma once

#include "common/elements.hpp"
#include "formats/formats.hpp"

namespace lacuna::formats {

// These four are for the types that have a compact form.
LACUNA_HOST_DEVICE uint32_t rounded_to(lacuna_type type, float value) {
  if (type == LACUNA_F32) return bits_as<uint32_t>(value);
  return type == LACUNA_BF16 ? encode_bf16(value) : encode(value, minifloat_of(LACUNA_F16));
}

LACUNA_HOST_DEVICE float real_of(lacuna_type type, uint32_t bits) {
  if (type == LACUNA_F32) return bits_as<float>(bits);
  return type == LACUNA_BF16 ? decode_bf16(bits) : decode(bits, minifloat_of(LACUNA_F16));
}

LACUNA_HOST_DEVICE uint32_t load_bits(const View& view, int64_t index) {
  if (view.type == LACUNA_F32) return reinterpret_cast<const uint32_t*>(view.data)[index];
  return reinterpret_cast<const uint16_t*>(view.data)[index];
}

LACUNA_HOST_DEVICE void store_bits(const View& view, int64_t index, uint32_t bits) {
  if (view.type == LACUNA_F32) {
    reinterpret_cast<uint32_t*>(view.data)[index] = bits;
  } else {
    reinterpret_cast<uint16_t*>(view.data)[index] = static_cast<uint16_t>(bits);
  }
}

LACUNA_HOST_DEVICE uint8_t* bytes_of(const View& view, int64_t item, int64_t row) {
  return reinterpret_cast<uint8_t*>(view.data) + view.index(item, row, 0);
}

// Only the low bits count.
LACUNA_HOST_DEVICE int signed_code(lacuna_codes codes, uint32_t bits) {
  const uint32_t sign = codes == LACUNA_CODES_I4 ? 8 : 128;
  return static_cast<int>((bits & (2 * sign - 1)) ^ sign) - static_cast<int>(sign);
}

// What the columns of a group share.
struct Scaling {
  float scale = 1;
  int zero_point = 0;

  [[nodiscard]] LACUNA_HOST_DEVICE float weight_of(lacuna_codes codes, uint32_t code) const {
    if (codes == LACUNA_CODES_E4M3) return decode(code, minifloat_of(LACUNA_F8_E4M3)) * scale;
    return static_cast<float>(signed_code(codes, code) - zero_point) * scale;
  }
};

LACUNA_HOST_DEVICE Scaling scaling_of(const Compact& a, int64_t item, int64_t row, int64_t group) {
  const float scale = real_of(a.scales.type, load_bits(a.scales, a.scales.index(item, row, group)));
  if (a.zero_points.data == nullptr) return {scale, 0};
  return {scale, signed_code(a.codes, bytes_of(a.zero_points, item, row)[group])};
}

// A stored value. Its place counts from the start of its row in 2:4, and from that of all values in a bitmap.
struct Slot {
  int64_t col;  // in 2:4 it may lie just past the matrix, but in the same group of four
  int64_t place;
};

// The weights of one row. It is fastest for slots in their order.
class RowWeights {
 public:
  LACUNA_HOST_DEVICE RowWeights(const Compact& a, int64_t item, int64_t row) : a_(a), item_(item), row_(row) {}

  LACUNA_HOST_DEVICE const Scaling& scaling_at(int64_t col) {
    const int64_t group = col >> a_.group_bits;
    if (group != group_) scaling_ = scaling_of(a_, item_, row_, group_ = group);
    return scaling_;
  }

  // In the matrix's type.
  LACUNA_HOST_DEVICE uint32_t bits_at(const Slot& slot) {
    if (a_.codes == LACUNA_CODES_NONE) return load_bits(a_.values, a_.values.index(item_, row_, slot.place));
    const uint8_t* codes = bytes_of(a_.values, item_, row_);
    const uint32_t code =
        a_.codes == LACUNA_CODES_I4 ? codes[slot.place >> 1] >> (4 * (slot.place & 1)) : codes[slot.place];
    return rounded_to(a_.type, scaling_at(slot.col).weight_of(a_.codes, code));
  }

  LACUNA_HOST_DEVICE float operator[](const Slot& slot) { return real_of(a_.type, bits_at(slot)); }

 private:
  const Compact& a_;
  int64_t item_;
  int64_t row_;
  int64_t group_ = -1;
  Scaling scaling_;
};

// Up to segment_cols columns of a row.
struct Segment {
  int64_t item;
  int64_t row;
  int64_t first_col;
  int cols;

  LACUNA_HOST_DEVICE Segment(int64_t in_item, int64_t in_row, int64_t index, int64_t matrix_cols)
      : item(in_item),
        row(in_row),
        first_col(index * segment_cols),
        cols(matrix_cols - first_col < segment_cols ? static_cast<int>(matrix_cols - first_col) : segment_cols) {}

  [[nodiscard]] LACUNA_HOST_DEVICE int pattern_bytes() const { return (cols + 7) / 8; }
  [[nodiscard]] LACUNA_HOST_DEVICE uint8_t* pattern(const Compact& a) const {
    return bytes_of(a.pattern, item, row) + first_col / 8;
  }
  // Among the offsets of its item.
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t number(const Compact& a) const {
    return row * a.segments + first_col / segment_cols;
  }
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t first_place(const Compact& a) const {
    return a.is_bitmap ? a.offsets.stored(item, number(a)) : first_col / 2;
  }

  // How many of a bitmap's first columns here are stored.
  [[nodiscard]] LACUNA_HOST_DEVICE int stored_before(const Compact& a, int col) const {
    const uint8_t* bytes = pattern(a);
    int count = 0;
    for (int i = 0; i < col / 8; ++i) count += count_bits(bytes[i]);
    return col % 8 == 0 ? count : count + count_bits(bytes[col / 8] & ((1U << col % 8) - 1));
  }

  // A bitmap's offsets must be sound.
  template <class Visit>
  LACUNA_HOST_DEVICE void for_each_slot(const Compact& a, const Visit& visit) const {
    const uint8_t* bytes = pattern(a);
    int64_t place = first_place(a);
    if (a.is_bitmap) {
      for (int col = 0; col < cols; col += 8) {
        for (uint32_t bits = bytes[col / 8]; bits != 0; bits &= bits - 1) {
          const int own = col + count_bits(~bits & (bits - 1));
          if (own < cols) visit(Slot{first_col + own, place++});
        }
      }
    } else {
      for (int kept = 0; kept < values_per_row(cols); ++kept) {
        visit(Slot{first_col + kept / 2 * 4 + (bytes[kept / 4] >> (kept % 4 * 2) & 3), place++});
      }
    }
  }

 private:
  // Of a byte. The host's portable code has no instruction for it, and would call a function.
  LACUNA_HOST_DEVICE static int count_bits(uint32_t byte) {
    return static_cast<int>(((byte * 0x08040201U) >> 3 & 0x11111111U) * 0x11111111U >> 28);
  }
};

// Where a bitmap stores an element, or -1 if it does not.
LACUNA_HOST_DEVICE int64_t place_in_bitmap(const Compact& a, int64_t item, int64_t row, int64_t col) {
  const Segment segment(item, row, col / segment_cols, col + 1);
  const int within = segment.cols - 1;
  if ((segment.pattern(a)[within / 8] >> within % 8 & 1) == 0) return -1;
  return segment.first_place(a) + segment.stored_before(a, within);
}

}  // namespace lacuna::formats
