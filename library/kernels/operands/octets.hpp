// Reads a compact matrix of any type, shape and alignment. A team of 32 lanes takes a segment, and each lane an octet
// of it: the 8 columns of one byte of the pattern.
#pragma once

#include "arch/bits.hpp"
#include "arch/codes.hpp"
#include "arch/slices.hpp"
#include "formats/weights.hpp"
#include "kernels/operands/row_search.hpp"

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

// Where the values of some of a bitmap's columns begin. So many lanes share a segment, each with that part of its bits.
template <int Lanes>
class BitmapPart {
 public:
  uint32_t bits = 0;  // none, unless the segment is sound
  int64_t first = 0;
  bool is_sound = true;

  // All lanes of the wave must come here together, and each segment must exist.
  LACUNA_DEVICE BitmapPart(const Compact& a, int64_t k, int64_t item, int64_t row, int64_t segment, unsigned lane) {
    constexpr int part_cols = segment_cols / Lanes;
    const int64_t first_col = segment * segment_cols + lane % Lanes * part_cols;
    const int cols = k - first_col < part_cols ? static_cast<int>(k - first_col) : part_cols;
    const std::byte* bytes = a.pattern.data + a.pattern.index(item, row, first_col / 8);
    const EntryRange range = {PendingIndex(a.offsets, item, row * a.segments + segment).value(),
                              PendingIndex(a.offsets, item, row * a.segments + segment + 1).value()};
    LACUNA_UNROLL
    for (int i = 0; i < part_cols / 8; ++i) bits |= arch::load_or_zero<1>(bytes + i, 8 * i < cols).word[0] << 8 * i;
    // A bit past the last column counts for more than any segment holds.
    const bool has_stray_bit = cols > 0 && cols < part_cols && bits >> cols != 0;
    uint32_t total = arch::count_bits(bits) + (has_stray_bit ? 2 * segment_cols : 0);
    uint32_t before = 0;
    LACUNA_UNROLL
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const uint32_t others = arch::of_lane(total, lane ^ distance);
      before += (lane & distance) != 0 ? others : 0;
      total += others;
    }
    is_sound = range.first <= range.end && range.end <= static_cast<uint64_t>(a.entries) &&
               range.end - range.first == total && total <= segment_cols;
    first = is_sound ? static_cast<int64_t>(range.first + before) : 0;
    if (!is_sound) bits = 0;
  }
};

// Making one only starts its loads, so that a lane can have several in flight.
template <bool IsBitmap>
class Octet {
 public:
  static constexpr int count = IsBitmap ? 8 : 4;

  int64_t first_col;
  int cols;  // within the matrix; 0 or less past its end
  uint32_t pattern;
  bool is_sound = true;  // the same in the whole team

  Octet() = default;

  // All lanes of the wave must come here together, and each segment must exist.
  LACUNA_DEVICE Octet(const Compact& a, int64_t k, int64_t item, int64_t row, int64_t segment, unsigned lane)
      : Octet(k, segment * segment_cols + lane % octet_lanes * 8) {
    if constexpr (IsBitmap) {
      const BitmapPart<octet_lanes> part(a, k, item, row, segment, lane);
      is_sound = part.is_sound;
      load_values(a, item, row, part.first, pattern = part.bits);
    } else {
      pattern = arch::load_or_zero<1>(a.pattern.data + a.pattern.index(item, row, first_col / 8), cols > 0).word[0];
      load_values(a, item, row, first_col / 2, cols > 4 ? 15 : (cols > 0 ? 3 : 0));
    }
  }

  LACUNA_DEVICE Octet(int64_t k, int64_t col)
      : first_col(col), cols(k - col < 8 ? static_cast<int>(k - col) : 8), pattern(0) {}

  LACUNA_DEVICE void load_values(const Compact& a, int64_t item, int64_t row, int64_t first, uint32_t stored) {
    stored_ = stored;
    if (a.codes == LACUNA_CODES_NONE) {
      if (!IsBitmap) first += a.values.index(item, row, 0);
      return a.type == LACUNA_F32 ? load<4>(a.values.data + 4 * first) : load<2>(a.values.data + 2 * first);
    }
    const int shift = nibble_shift(a);
    load<1>(a.values.data + (IsBitmap ? first : a.values.index(item, row, first >> shift)), shift);
    scaling_ = formats::scaling_of(a, item, row, cols > 0 ? first_col >> a.group_bits : 0);
  }

  // Of a weight, from the octet's first.
  [[nodiscard]] LACUNA_DEVICE int col_of(int i) const { return IsBitmap ? i : i / 2 * 4 + (pattern >> 2 * i & 3); }

  // These two give 0 where nothing is stored. The first is for a matrix in f32, and the second for one in 16 bits.
  [[nodiscard]] LACUNA_DEVICE float weight(const Compact& a, int i) const {
    return a.codes == LACUNA_CODES_NONE ? bits_as<float>(loaded_[i]) : decoded(a, i);
  }

  [[nodiscard]] LACUNA_DEVICE Words<count / 2> pairs(const Compact& a) const {
    Words<count / 2> pairs;
    if (a.codes == LACUNA_CODES_NONE) {
      LACUNA_UNROLL
      for (int i = 0; i < count; i += 2) pairs.word[i / 2] = loaded_[i] | loaded_[i + 1] << 16;
      return pairs;
    }
    LACUNA_UNROLL
    for (int i = 0; i < count; i += 2) {
      const float low = decoded(a, i);
      const float high = decoded(a, i + 1);
      pairs.word[i / 2] = a.type == LACUNA_F16 ? arch::to_f16_pair(low, high) : arch::to_bf16_pair(low, high);
    }
    return pairs;
  }

 private:
  LACUNA_DEVICE static int nibble_shift(const Compact& a) { return !IsBitmap && a.codes == LACUNA_CODES_I4 ? 1 : 0; }
  [[nodiscard]] LACUNA_DEVICE bool exists(int i) const { return (stored_ >> i & 1) != 0; }

  template <int Bytes>
  LACUNA_DEVICE void load(const std::byte* from, int shift = 0) {
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      loaded_[i] = arch::load_or_zero<Bytes>(IsBitmap ? from : from + (i >> shift) * Bytes, exists(i)).word[0];
      if (IsBitmap && exists(i)) from += Bytes;
    }
  }

  [[nodiscard]] LACUNA_DEVICE float decoded(const Compact& a, int i) const {
    const float value =
        a.codes == LACUNA_CODES_E4M3
            ? 256 * arch::from_f16(arch::e4m3_in_f16(loaded_[i]).word[0])
            : static_cast<float>(formats::signed_code(a.codes, loaded_[i] >> 4 * (i & nibble_shift(a))) -
                                 scaling_.zero_point);
    return exists(i) ? value * scaling_.scale : 0;
  }

  uint32_t stored_ = 0;
  uint32_t loaded_[count] = {};
  formats::Scaling scaling_;
};

}  // namespace lacuna
