// The rules for one group of four along K.
#pragma once

#include <cstdint>
#include <type_traits>

#include "formats/magnitude.hpp"

namespace lacuna::formats {

using Unsigned128 = __uint128_t;

template <class T>
struct Group {
  T at[4];
};

template <class Bits>
LACUNA_HOST_DEVICE Group<Key<Bits>> keys_of(const Group<Bits>& group, const Encoding& encoding) {
  return {{key_of(group.at[0], encoding), key_of(group.at[1], encoding), key_of(group.at[2], encoding),
           key_of(group.at[3], encoding)}};
}

template <class K>
LACUNA_HOST_DEVICE bool has_more_than_two(const Group<K>& keys) {
  const auto [a, b, c, d] = keys.at;
  return smaller<K>(a, 1) + smaller<K>(b, 1) + smaller<K>(c, 1) + smaller<K>(d, 1) > 2;
}

template <class Bits>
struct Compressed {
  Bits first;
  Bits second;
  uint32_t nibble;  // the two positions, the first in the low bits
};

inline constexpr uint32_t empty_nibble = 0xe;

// Of a byte of positions, which holds two groups.
LACUNA_HOST_DEVICE constexpr bool positions_ascend(uint32_t byte) {
  return (byte & 3) < (byte >> 2 & 3) && (byte >> 4 & 3) < byte >> 6;
}

// The positions of a group whose entries, two at most, have their bits in the mask. Zeros take the same places as in
// two_largest.
LACUNA_HOST_DEVICE uint32_t nibble_for(uint32_t mask) {
  constexpr uint64_t nibble_of_each_mask = 0x000e'0dce'098e'4dce;
  return nibble_of_each_mask >> 4 * mask & 15;
}

// A key above four bits that break ties and name the position. Minima and maxima of ranks need no branch on a CPU,
// and none of the few predicate registers on a GPU.
template <class Bits>
using Rank =
    std::conditional_t<sizeof(Bits) <= 2, uint32_t, std::conditional_t<sizeof(Bits) == 4, uint64_t, Unsigned128>>;
inline constexpr uint32_t least_non_zero_rank = 16;

template <class Bits>
LACUNA_HOST_DEVICE Bits element_of(const Group<Bits>& group, uint32_t position) {
  const auto [a, b, c, d] = group.at;
  if constexpr (sizeof(Bits) <= 2) {
    constexpr int width = 8 * sizeof(Bits);
    const uint32_t low = a | uint32_t{b} << width;
    const uint32_t high = c | uint32_t{d} << width;
    return static_cast<Bits>((low | uint64_t{high} << 2 * width) >> width * position);
  } else {
    return pick(position < 2, pick(position == 0, a, b), pick(position == 2, c, d));
  }
}

// Keeps the elements with the two largest keys, the lower index winning a tie. Whatever has a key of 0 is stored as
// +0, and among those the higher index wins: so an empty group is 0xE, and a lone non-zero is paired with the last
// zero.
template <class Bits>
LACUNA_HOST_DEVICE Compressed<Bits> two_largest(const Group<Bits>& group, const Group<Key<Bits>>& keys) {
  using R = Rank<Bits>;
  const R a = R{keys.at[0]} * least_non_zero_rank + 3;
  const R b = R{keys.at[1]} * least_non_zero_rank + 2;
  const R c = larger<R>(R{keys.at[2]} * least_non_zero_rank + 1, 4 + 1);
  const R d = larger<R>(R{keys.at[3]} * least_non_zero_rank, 8);
  const R winner = larger(larger(a, b), larger(c, d));
  const R runner_up = larger(smaller(larger(a, b), larger(c, d)), larger(smaller(a, b), smaller(c, d)));

  const uint32_t winner_at = ~static_cast<uint32_t>(winner) & 3;
  const uint32_t runner_up_at = ~static_cast<uint32_t>(runner_up) & 3;
  const uint32_t first_at = smaller(winner_at, runner_up_at);
  const uint32_t second_at = larger(winner_at, runner_up_at);
  const R first_rank = winner_at < runner_up_at ? winner : runner_up;
  const R second_rank = first_rank ^ winner ^ runner_up;
  const Bits first = element_of(group, first_at);
  const Bits second = element_of(group, second_at);
  return {.first = pick(first_rank >= least_non_zero_rank, first, Bits{}),
          .second = pick(second_rank >= least_non_zero_rank, second, Bits{}),
          .nibble = first_at + 4 * second_at};
}

// Keeps the elements, two at most, whose bits are in the mask.
template <class Bits>
LACUNA_HOST_DEVICE Compressed<Bits> masked(const Group<Bits>& group, uint32_t mask) {
  const uint32_t nibble = nibble_for(mask);
  const auto kept_at = [&](uint32_t position) {
    return pick((mask >> position & 1) != 0, element_of(group, position), Bits{});
  };
  return {.first = kept_at(nibble & 3), .second = kept_at(nibble >> 2), .nibble = nibble};
}

template <class Bits>
LACUNA_HOST_DEVICE Bits expanded_at(const Compressed<Bits>& group, uint32_t position) {
  return pick((group.nibble & 3) == position, group.first, pick(group.nibble >> 2 == position, group.second, Bits{}));
}

// Pruning is compressing and then this, so the two agree bit for bit.
template <class Bits>
LACUNA_HOST_DEVICE Group<Bits> expanded(const Compressed<Bits>& group) {
  if constexpr (sizeof(Bits) <= 2) {
    constexpr int width = 8 * sizeof(Bits);
    const uint64_t all = uint64_t{group.first} << width * (group.nibble & 3) | uint64_t{group.second}
                                                                                   << width * (group.nibble >> 2);
    return {{static_cast<Bits>(all), static_cast<Bits>(all >> width), static_cast<Bits>(all >> 2 * width),
             static_cast<Bits>(all >> 3 * width)}};
  } else {
    return {{expanded_at(group, 0), expanded_at(group, 1), expanded_at(group, 2), expanded_at(group, 3)}};
  }
}

}  // namespace lacuna::formats
