// Reads a compact matrix of any type, shape and alignment. A team of 32 lanes takes a segment, and each lane an octet
// of it: the 8 columns of one byte of the pattern.
#pragma once

#include "arch/bits.hpp"
#include "arch/slices.hpp"
#include "formats/weights.hpp"

namespace lacuna {

inline constexpr int octet_lanes = segment_cols / 8;

// Elements of f16, bf16 or f32, or 0 where exists() is false.
template <int Count, class Index, class Exists>
LACUNA_DEVICE void load_reals(const View& view, float (&values)[Count], Index index, Exists exists) {
  if (view.type == LACUNA_F32) {
    LACUNA_UNROLL
    for (int i = 0; i < Count; ++i)
      values[i] = bits_as<float>(arch::load_or_zero<4>(view.data + 4 * index(i), exists(i)));
  } else {
    LACUNA_UNROLL
    for (int i = 0; i < Count; ++i) {
      const uint32_t bits = arch::load_or_zero<2>(view.data + 2 * index(i), exists(i)).word[0];
      values[i] = view.type == LACUNA_F16 ? arch::from_f16(bits) : decode_bf16(bits);
    }
  }
}

template <bool IsBitmap>
struct Octet {
  static constexpr int count = IsBitmap ? 8 : 4;

  int64_t first_col;
  int cols;  // within the matrix; 0 or less past its end
  uint32_t pattern;
  bool is_sound = true;  // the same in the whole team
  float weights[count];  // not yet rounded to the matrix's type; 0 where nothing is stored

  // All lanes of the wave must come here together, and each segment must exist.
  LACUNA_DEVICE Octet(const Compact& a, int64_t k, int64_t item, int64_t row, int64_t segment, unsigned lane)
      : first_col(segment * segment_cols + lane % octet_lanes * 8),
        cols(k - first_col < 8 ? static_cast<int>(k - first_col) : 8),
        pattern(arch::load_or_zero<1>(a.pattern.data + a.pattern.index(item, row, first_col / 8), cols > 0).word[0]) {
    uint32_t stored = cols > 4 ? 15 : 3;
    int64_t first = first_col / 2;
    if constexpr (IsBitmap) {
      first = find_values(a, item, row * a.segments + segment, lane);
      stored = is_sound ? pattern : 0;
    } else if (cols <= 0) {
      stored = 0;
    }
    const auto exists = [&](int i) { return (stored >> i & 1) != 0; };
    const auto place = [&](int i) { return IsBitmap ? arch::count_bits(stored & ((1U << i) - 1)) : i; };
    if (a.codes == LACUNA_CODES_NONE) {
      first += a.values.index(item, row, 0);
      load_reals(a.values, weights, [&](int i) { return first + place(i); }, exists);
      return;
    }
    const int shift = !IsBitmap && a.codes == LACUNA_CODES_I4 ? 1 : 0;
    const std::byte* codes = a.values.data + a.values.index(item, row, first >> shift);
    uint32_t loaded[count];
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) loaded[i] = arch::load_or_zero<1>(codes + (place(i) >> shift), exists(i)).word[0];
    const formats::Scaling scaling = formats::scaling_of(a, item, row, cols > 0 ? first_col >> a.group_bits : 0);
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i)
      weights[i] = exists(i) ? scaling.weight_of(a.codes, loaded[i] >> 4 * (i & shift)) : 0;
  }

  // Of a weight, from the octet's first.
  [[nodiscard]] LACUNA_DEVICE int col_of(int i) const { return IsBitmap ? i : i / 2 * 4 + (pattern >> 2 * i & 3); }

  [[nodiscard]] LACUNA_DEVICE uint32_t rounded_pair(lacuna_type type, int i) const {
    return type == LACUNA_F16 ? arch::to_f16_pair(weights[i], weights[i + 1])
                              : arch::to_bf16_pair(weights[i], weights[i + 1]);
  }

 private:
  LACUNA_DEVICE int64_t find_values(const Compact& a, int64_t item, int64_t number, unsigned lane) {
    const uint64_t start = a.offsets.stored(item, number);
    const uint64_t end = a.offsets.stored(item, number + 1);
    // A bit past the last column counts for more than any segment holds.
    const bool has_stray_bit = cols > 0 && pattern >> cols != 0;
    uint32_t total = arch::count_bits(pattern) + (has_stray_bit ? 2 * segment_cols : 0);
    uint32_t before = 0;
    LACUNA_UNROLL
    for (int distance = 1; distance < octet_lanes; distance *= 2) {
      const uint32_t others = arch::of_lane(total, lane ^ distance);
      before += (lane & distance) != 0 ? others : 0;
      total += others;
    }
    is_sound = start <= end && end <= static_cast<uint64_t>(a.entries) && end - start == total && total <= segment_cols;
    return is_sound ? start + before : 0;
  }
};

}  // namespace lacuna
