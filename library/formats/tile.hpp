// The heaviest of the 90 patterns that keep two of each row and of each column of a 4x4 tile.
#pragma once

#include <cstdint>

#include "arch/unroll.hpp"
#include "formats/group.hpp"

namespace lacuna::formats {

template <class T>
using Tile = Group<Group<T>>;

// A magnitude in fixed point, over 16 bits that name the element. Sums are exact, so no small value is lost beside a
// large one, and the low bits of the heaviest sum are its pattern.
using Weight = uint64_t;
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
  const Weight significand = smaller<Key<Bits>>(key, (key & (unit - 1)) | unit);  // subnormals have no leading 1
  const int shift = exponent + (pattern_bits + finite_weight_bits - 1 - encoding.mantissa_bits - top_exponent);
  // A short significand may stay whole however far below the top it lies: it is negligible either way.
  if (sizeof(Bits) <= 2 || shift >= pattern_bits) return significand << larger(shift, +pattern_bits);
  return larger<Weight>(significand >> smaller(pattern_bits - shift, 63), key != 0 ? 1 : 0) << pattern_bits;
}

// Bringing an element into a pattern drives out two at most, so one that outweighs any two is always kept.
template <class K>
LACUNA_HOST_DEVICE Weight unbounded_weight(K key, const Encoding& encoding) {
  return Weight{key == static_cast<K>(encoding.largest + 1) ? 4U : 16U} << (finite_weight_bits + pattern_bits);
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
  if (!all_finite) top = largest_key_up_to(keys, largest);
  const int top_exponent = exponent_of(top, encoding);
  Tile<Weight> weights;
  LACUNA_UNROLL_ANYWHERE
  for (int i = 0; i < 16; ++i) {
    const Key<Bits> key = smaller(keys.at[i / 4].at[i % 4], top);
    weights.at[i / 4].at[i % 4] = finite_weight<Bits>(key, top_exponent, encoding) | 1U << i;
  }
  if (all_finite) return weights;
  LACUNA_UNROLL_ANYWHERE
  for (int i = 0; i < 16; ++i) {
    const Key<Bits> key = keys.at[i / 4].at[i % 4];
    if (key > largest) weights.at[i / 4].at[i % 4] = unbounded_weight(key, encoding) | 1U << i;
  }
  return weights;
}

// The better way to give one of the columns i and j to each of two rows.
LACUNA_HOST_DEVICE Weight shared_out(const Group<Weight>& upper, const Group<Weight>& lower, int i, int j) {
  return larger(upper.at[i] + lower.at[j], upper.at[j] + lower.at[i]);
}

LACUNA_HOST_DEVICE Group<Weight> summed(const Group<Weight>& a, const Group<Weight>& b) {
  return {{a.at[0] + b.at[0], a.at[1] + b.at[1], a.at[2] + b.at[2], a.at[3] + b.at[3]}};
}

// A column is either whole, with both its elements in one half of the tile, or split between the halves. Columns of a
// kind come in pairs, so it is enough to try each kind for both pairs in the three pairings of the columns.
// The result has bit 4 * row + column for each element that stays.
LACUNA_HOST_DEVICE uint32_t heaviest_pattern(const Tile<Weight>& weights) {
  const auto& [row0, row1, row2, row3] = weights.at;
  const Group<Weight> top = summed(row0, row1);
  const Group<Weight> bottom = summed(row2, row3);
  Weight best = 0;
  Weight all_split_top = 0;
  Weight all_split_bottom = 0;
  LACUNA_UNROLL_ANYWHERE
  for (int b = 1; b < 4; ++b) {  // the pairs are (0, b) and (c, d)
    const int c = b == 1 ? 2 : 1;
    const int d = 6 - b - c;
    const Weight top_left = shared_out(row0, row1, 0, b);
    const Weight top_right = shared_out(row0, row1, c, d);
    const Weight bottom_left = shared_out(row2, row3, 0, b);
    const Weight bottom_right = shared_out(row2, row3, c, d);
    const Weight left = larger(shared_out(top, bottom, 0, b), top_left + bottom_left);
    const Weight right = larger(shared_out(top, bottom, c, d), top_right + bottom_right);
    best = larger(best, left + right);
    // With all columns split, each half may pair them its own way. Two pairings cover its six choices.
    if (b < 3) {
      all_split_top = larger(all_split_top, top_left + top_right);
      all_split_bottom = larger(all_split_bottom, bottom_left + bottom_right);
    }
  }
  return larger(best, all_split_top + all_split_bottom) & ((1U << pattern_bits) - 1);
}

// Prunes a tile by either rule, and compresses its rows.
template <class Bits>
LACUNA_HOST_DEVICE Group<Compressed<Bits>> compress_tile(const Tile<Bits>& tile, bool by_tiles,
                                                         const Encoding& encoding) {
  Tile<Key<Bits>> keys = {{keys_of(tile.at[0], encoding), keys_of(tile.at[1], encoding), keys_of(tile.at[2], encoding),
                           keys_of(tile.at[3], encoding)}};
  if (by_tiles) {
    const uint32_t pattern = heaviest_pattern(weights_of<Bits>(keys, encoding));
    LACUNA_UNROLL_ANYWHERE
    for (int i = 0; i < 16; ++i) keys.at[i / 4].at[i % 4] *= pattern >> i & 1;
  }
  return {{two_largest(tile.at[0], keys.at[0]), two_largest(tile.at[1], keys.at[1]),
           two_largest(tile.at[2], keys.at[2]), two_largest(tile.at[3], keys.at[3])}};
}

}  // namespace lacuna::formats
