// Reads a compact matrix of any type, shape and alignment. A team of 32 lanes takes a segment, and each lane an octet
// of it: the 8 columns of one byte of the pattern.
#pragma once

#include "arch/bits.hpp"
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

// The constructor and fetch() only start loads, so that a lane can have those of several octets in flight.
template <bool IsBitmap>
class Octet {
 public:
  static constexpr int count = IsBitmap ? 8 : 4;

  int64_t first_col;
  int cols;  // within the matrix; 0 or less past its end
  uint32_t pattern;
  bool is_sound = true;  // the same in the whole team, once it has fetched

  Octet() = default;

  // The segment must exist.
  LACUNA_DEVICE Octet(const Compact& a, int64_t k, int64_t item, int64_t row, int64_t segment, unsigned lane)
      : first_col(segment * segment_cols + lane % octet_lanes * 8),
        cols(k - first_col < 8 ? static_cast<int>(k - first_col) : 8),
        pattern(arch::load_or_zero<1>(a.pattern.data + a.pattern.index(item, row, first_col / 8), cols > 0).word[0]) {
    if constexpr (IsBitmap) {
      start_ = PendingIndex(a.offsets, item, row * a.segments + segment).value();
      end_ = PendingIndex(a.offsets, item, row * a.segments + segment + 1).value();
    }
  }

  // All lanes of the wave must come here together.
  LACUNA_DEVICE void fetch(const Compact& a, int64_t item, int64_t row, unsigned lane) {
    int64_t first = first_col / 2;
    if constexpr (IsBitmap) {
      first = find_values(a, lane);
      stored_ = is_sound ? pattern : 0;
    } else {
      stored_ = cols > 4 ? 15 : (cols > 0 ? 3 : 0);
    }
    if (a.codes == LACUNA_CODES_NONE) {
      first += a.values.index(item, row, 0);
      return a.type == LACUNA_F32 ? load<4>(a.values.data + 4 * first) : load<2>(a.values.data + 2 * first);
    }
    const int shift = nibble_shift(a);
    load<1>(a.values.data + a.values.index(item, row, first >> shift), shift);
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
    uint32_t place = 0;
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      loaded_[i] = arch::load_or_zero<Bytes>(arch::nth(from, place >> shift, Bytes), exists(i)).word[0];
      place += !IsBitmap || exists(i) ? 1 : 0;
    }
  }

  [[nodiscard]] LACUNA_DEVICE float decoded(const Compact& a, int i) const {
    return exists(i) ? scaling_.weight_of(a.codes, loaded_[i] >> 4 * (i & nibble_shift(a))) : 0;
  }

  LACUNA_DEVICE int64_t find_values(const Compact& a, unsigned lane) {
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
    is_sound =
        start_ <= end_ && end_ <= static_cast<uint64_t>(a.entries) && end_ - start_ == total && total <= segment_cols;
    return is_sound ? start_ + before : 0;
  }

  uint64_t start_ = 0;  // of the segment's values
  uint64_t end_ = 0;
  uint32_t stored_ = 0;
  uint32_t loaded_[count] = {};
  formats::Scaling scaling_;
};

}  // namespace lacuna
