// The positions of 2:4 in registers.
#pragma once

#include <type_traits>

#include "arch/device.hpp"

namespace lacuna::arch {

// The positions 0 and 1 in each group.
inline constexpr uint32_t first_two_positions = 0x44444444;

// A tile is zero past A's edge, but a group's positions must ascend even where its values are zero. A second position
// of 0 occurs nowhere else, and becomes 1.
LACUNA_DEVICE uint32_t ascending(uint32_t positions) {
  return positions | (~(positions | positions >> 1) & first_two_positions);
}

// The index-th word of a 2:4 row's values as a dense row holds it, given the positions from the first word's on.
template <int ElementBytes>
LACUNA_DEVICE Words<2> expand_word(uint32_t values, uint32_t positions, int index) {
  Words<2> dense;
  if constexpr (ElementBytes == 1) {
    const auto placed = [&](int i) { return (values >> 8 * i & 0xff) << (positions >> (8 * index + 2 * i) & 3) * 8; };
    dense = {placed(0) | placed(1), placed(2) | placed(3)};
  } else {
    // Shifts of 64 bits are slow, so this permutes bytes, and four groups share the work of finding out how. Twice the
    // first position plus the second tells the six patterns apart. For each pattern, a table has the byte that an
    // element begins with: 0 or 2 of the values, or 4 of a zero.
    constexpr uint64_t tables[] = {0x0404040400000004, 0x0404000004040204, 0x0004040204020404, 0x0204020402040404};
    const uint32_t four = positions >> index / 4 * 16;
    const uint32_t nibbles = permute_bytes(four, four >> 4, 0x05010400);
    const uint32_t patterns = 2 * (nibbles & 0x03030303) + (nibbles >> 2 & 0x03030303);
    const auto sources = [&](uint64_t table) { return permute_bytes(table, table >> 32, patterns); };
    const auto word = [&](uint64_t low_table, uint64_t high_table) {
      const uint32_t firsts =
          permute_bytes(sources(low_table), sources(high_table), 0x04040000 + index % 4 * 0x01010101);
      return permute_bytes(values, 0, firsts | 0x01000100);
    };
    dense = {word(tables[0], tables[1]), word(tables[2], tables[3])};
  }
  return dense;
}

// Whole groups of a 2:4 row of 8 or 16 bits, as a dense row holds them.
template <int ElementBytes, int Count>
LACUNA_DEVICE Words<2 * Count> expand_groups(const Words<Count>& values, uint32_t positions) {
  Words<2> dense[Count];
  LACUNA_UNROLL
  for (int i = 0; i < Count; ++i) dense[i] = expand_word<ElementBytes>(values.word[i], positions, i);
  return bits_as<Words<2 * Count>>(dense);
}

}  // namespace lacuna::arch
