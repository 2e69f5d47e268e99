// The rules for one group of four along K. A mask has bit i for element i, and only ever names non-zeros: so a
// dropped -0 and a kept one both become +0, and pruning gives the bits that compressing and expanding do.
#pragma once

#include <cstdint>

#include "formats/magnitude.hpp"

namespace lacuna::formats {

template <class T>
struct Group {
  T at[4];
};

template <class Bits>
LACUNA_HOST_DEVICE Group<Key<Bits>> keys_of(const Group<Bits>& group, const Encoding& encoding) {
  return {{key_of(group.at[0], encoding), key_of(group.at[1], encoding), key_of(group.at[2], encoding),
           key_of(group.at[3], encoding)}};
}

LACUNA_HOST_DEVICE uint32_t mask_of(bool first, bool second, bool third, bool fourth) {
  return (first ? 1U : 0U) | (second ? 2U : 0U) | (third ? 4U : 0U) | (fourth ? 8U : 0U);
}

template <class K>
LACUNA_HOST_DEVICE uint32_t non_zeros(const Group<K>& keys) {
  return mask_of(keys.at[0] != 0, keys.at[1] != 0, keys.at[2] != 0, keys.at[3] != 0);
}

LACUNA_HOST_DEVICE bool has_more_than_two(uint32_t mask) {
  constexpr uint32_t crowded = 1U << 0b0111 | 1U << 0b1011 | 1U << 0b1101 | 1U << 0b1110 | 1U << 0b1111;
  return (crowded >> mask & 1) != 0;
}

template <class K>
LACUNA_HOST_DEVICE K median(K a, K b, K c) {
  return larger(smaller(a, b), smaller(larger(a, b), c));
}

// An element is kept if it beats two of the other three, and so their median. To beat an earlier one it must be
// larger, which a zero never is.
template <class K>
LACUNA_HOST_DEVICE uint32_t strip_mask(const Group<K>& keys) {
  const auto [a, b, c, d] = keys.at;
  return mask_of(a >= larger<K>(median(b, c, d), 1), b >= larger<K>(median<K>(a + 1, c, d), 1),
                 c >= median<K>(a + 1, b + 1, d), d > median(a, b, c));
}

template <class Bits>
LACUNA_HOST_DEVICE Bits kept(const Group<Bits>& group, uint32_t mask, int index) {
  return (mask >> index & 1) != 0 ? group.at[index] : Bits{};
}

template <class Bits>
LACUNA_HOST_DEVICE Group<Bits> pruned(const Group<Bits>& group, uint32_t mask) {
  return {{kept(group, mask, 0), kept(group, mask, 1), kept(group, mask, 2), kept(group, mask, 3)}};
}

// Positions must ascend, so a lone non-zero is paired with position 3, or with 2 if it is there itself.
constexpr uint64_t make_nibble_table() {
  uint64_t table = 0;
  for (int mask = 0; mask < 16; ++mask) {
    int first = 0;
    while (first < 2 && (mask >> first & 1) == 0) ++first;
    int second = first + 1;
    while (second < 3 && (mask >> second & 1) == 0) ++second;
    table |= static_cast<uint64_t>(first | second << 2) << 4 * mask;
  }
  return table;
}

inline constexpr uint64_t nibble_table = make_nibble_table();

template <class Bits>
struct Compressed {
  Bits first;
  Bits second;
  uint32_t nibble;
};

template <class Bits>
LACUNA_HOST_DEVICE Compressed<Bits> compressed(const Group<Bits>& group, uint32_t mask) {
  const uint32_t nibble = nibble_table >> 4 * mask & 15;
  const Bits one = group.at[1];
  const Bits first = (mask & 1) != 0 ? group.at[0] : ((mask & 2) != 0 ? one : kept(group, mask, 2));
  const Bits second = nibble >= 12 ? kept(group, mask, 3) : (nibble >= 8 ? group.at[2] : one);
  return {first, second, nibble};
}

template <class Bits>
LACUNA_HOST_DEVICE Bits expanded(const Compressed<Bits>& group, uint32_t index) {
  if ((group.nibble & 3) == index) return group.first;
  return group.nibble >> 2 == index ? group.second : Bits{};
}

}  // namespace lacuna::formats
