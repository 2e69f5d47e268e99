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

// Whole groups of a 2:4 row of 8 or 16 bits, as a dense row holds them.
template <int ElementBytes, int Count>
LACUNA_DEVICE Words<2 * Count> expand_groups(const Words<Count>& values, uint32_t positions) {
  using Group = std::conditional_t<ElementBytes == 2, uint64_t, uint32_t>;
  constexpr int bits = 8 * ElementBytes;
  Group groups[2 * Count / ElementBytes];
  LACUNA_UNROLL
  for (int group = 0; group < 2 * Count / ElementBytes; ++group) {
    const auto placed = [&](int i) {
      const Group value = values.word[i * bits / 32] >> (i * bits % 32) & ((1U << bits) - 1);
      return value << ((positions >> (2 * i) & 3) * bits);
    };
    groups[group] = placed(2 * group) | placed(2 * group + 1);
  }
  return bits_as<Words<2 * Count>>(groups);
}

}  // namespace lacuna::arch
