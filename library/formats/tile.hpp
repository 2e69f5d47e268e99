// The heaviest of the 90 patterns that keep two of each row and of each column of a 4x4 tile.
#pragma once

#include <cstdint>

#include "common/host_device.hpp"
#include "formats/group.hpp"

namespace lacuna::formats {

template <class T>
using Tile = Group<Group<T>>;

// A magnitude in fixed point, over 16 bits that are left for naming the element. Sums are exact, so no small value is
// lost beside a large one, and the low bits of the heaviest sum are its pattern.
using Weight = int64_t;
inline constexpr int pattern_bits = 16;
inline constexpr int finite_weight_bits = 40;  // the whole range of f16

template <class K>
LACUNA_HOST_DEVICE int exponent_of(K key, const Encoding& encoding) {
  return larger(static_cast<int>(key >> encoding.mantissa_bits), 1);
}

template <class Bits>
LACUNA_HOST_DEVICE Weight finite_weight(Key<Bits> key, int top_exponent, const Encoding& encoding) {
  const int exponent = exponent_of(key, encoding);
  const Key<Bits> unit = Key<Bits>{1} << encoding.mantissa_bits;
  const Weight significand = key + unit - exponent * unit;  // with its leading 1, unless it is subnormal
  const int shift = exponent + (pattern_bits + finite_weight_bits - 1 - encoding.mantissa_bits - top_exponent);
  // A short significand may stay whole however far below the top it lies: it is negligible either way.
  if (sizeof(Bits) <= 2 || shift >= pattern_bits) return significand << larger(shift, +pattern_bits);
  return larger<Weight>(significand >> smaller(pattern_bits - shift, 63), key != 0 ? 1 : 0) << pattern_bits;
}

// Bringing an element into a pattern drives out two at most, so one that outweighs any two is always kept.
template <class K>
LACUNA_HOST_DEVICE Weight unbounded_weight(K key, const Encoding& encoding) {
  return Weight{key == static_cast<K>(encoding.largest + 1) ? 4 : 16} << (finite_weight_bits + pattern_bits);
}

template <class K>
LACUNA_HOST_DEVICE K largest_key_up_to(const Tile<K>& keys, K limit) {
  K top = 0;
  LACUNA_UNROLL_ANYWHERE
  for (int i = 0; i < 16; ++i) {
    const K key = keys.at[i / 4].at[i % 4];
    top = larger<K>(top, key <= limit ? key : 0);
  }
  return top;
}

template <class Bits>
LACUNA_HOST_DEVICE Tile<Weight> weights_of(const Tile<Key<Bits>>& keys, const Encoding& encoding) {
  const auto largest = static_cast<Key<Bits>>(encoding.largest);
  Key<Bits> top = largest_key_up_to(keys, ~Key<Bits>{0});
  const bool all_finite = top <= largest;
  Tile<Key<Bits>> finite = keys;
  if (!all_finite) {
    top = largest_key_up_to(keys, largest);
    LACUNA_UNROLL_ANYWHERE
    for (int i = 0; i < 16; ++i) finite.at[i / 4].at[i % 4] = smaller(keys.at[i / 4].at[i % 4], top);
  }
  const int top_exponent = exponent_of(top, encoding);
  Tile<Weight> weights;
  LACUNA_UNROLL_ANYWHERE
  for (int i = 0; i < 16; ++i) {
    weights.at[i / 4].at[i % 4] = finite_weight<Bits>(finite.at[i / 4].at[i % 4], top_exponent, encoding);
  }
  if (all_finite) return weights;
  LACUNA_UNROLL_ANYWHERE
  for (int i = 0; i < 16; ++i) {
    const Key<Bits> key = keys.at[i / 4].at[i % 4];
    if (key > largest) weights.at[i / 4].at[i % 4] = unbounded_weight(key, encoding);
  }
  return weights;
}

// What each column gains by keeping its element of one row in place of another's, the names of both included.
LACUNA_HOST_DEVICE Group<Weight> gains(const Tile<Weight>& weights, int kept, int dropped) {
  const auto gain = [&](int col) {
    return weights.at[kept].at[col] - weights.at[dropped].at[col] + ((1 << 4 * kept) - (1 << 4 * dropped)) * (1 << col);
  };
  return {{gain(0), gain(1), gain(2), gain(3)}};
}

// A column is either whole, with both its elements in one half of the tile, or split between the halves. Columns of a
// kind come in pairs, so it is enough to try each kind for both pairs in the three pairings of the columns. Patterns
// are weighed by their gain over keeping rows 1 and 3.
// The result has bit 4 * row + column for each element that stays.
LACUNA_HOST_DEVICE uint32_t heaviest_pattern(const Tile<Weight>& weights) {
  constexpr uint32_t rows_1_and_3 = 0xf0f0;
  const Group<Weight> split_top = gains(weights, 0, 1);
  const Group<Weight> split_bottom = gains(weights, 2, 3);
  const Group<Weight> whole_top = gains(weights, 0, 3);
  const Group<Weight> whole_bottom = gains(weights, 2, 1);
  const auto whole = [&](int i, int j) {
    return larger(whole_top.at[i] + whole_bottom.at[j], whole_top.at[j] + whole_bottom.at[i]);
  };
  Weight best = INT64_MIN;
  Weight all_split_top = INT64_MIN;
  Weight all_split_bottom = INT64_MIN;
  LACUNA_UNROLL_ANYWHERE
  for (int b = 1; b < 4; ++b) {  // the pairs are (0, b) and (c, d)
    const int c = b == 1 ? 2 : 1;
    const int d = 6 - b - c;
    const Weight top_left = larger(split_top.at[0], split_top.at[b]);
    const Weight top_right = larger(split_top.at[c], split_top.at[d]);
    const Weight bottom_left = larger(split_bottom.at[0], split_bottom.at[b]);
    const Weight bottom_right = larger(split_bottom.at[c], split_bottom.at[d]);
    const Weight both = larger(whole(0, b), top_left + bottom_left) + larger(whole(c, d), top_right + bottom_right);
    best = larger(best, both);
    // With all columns split, each half may pair them its own way. Two pairings cover its six choices.
    if (b < 3) {
      all_split_top = larger(all_split_top, top_left + top_right);
      all_split_bottom = larger(all_split_bottom, bottom_left + bottom_right);
    }
  }
  return static_cast<uint16_t>(larger(best, all_split_top + all_split_bottom) + rows_1_and_3);
}

// Prunes a tile by either rule, and compresses its rows.
template <class Bits>
LACUNA_HOST_DEVICE Group<Compressed<Bits>> compress_tile(const Tile<Bits>& tile, bool by_tiles,
                                                         const Encoding& encoding) {
  if (!by_tiles) {
    const auto strip = [&](int row) { return two_largest(tile.at[row], keys_of(tile.at[row], encoding)); };
    return {{strip(0), strip(1), strip(2), strip(3)}};
  }
  Tile<Key<Bits>> keys;
  uint32_t non_zeros = 0;
  LACUNA_UNROLL_ANYWHERE
  for (int i = 15; i >= 0; --i) {
    const Key<Bits> key = keys.at[i / 4].at[i % 4] = magnitude_bits(tile.at[i / 4].at[i % 4], encoding);
    non_zeros = non_zeros << 1 | static_cast<uint32_t>((0 - key) >> (8 * sizeof key - 1));  // one funnel shift
  }
  const uint32_t kept = heaviest_pattern(weights_of<Bits>(keys, encoding)) & non_zeros;
  return {{masked(tile.at[0], kept & 15), masked(tile.at[1], kept >> 4 & 15), masked(tile.at[2], kept >> 8 & 15),
           masked(tile.at[3], kept >> 12)}};
}

}  // namespace lacuna::formats
