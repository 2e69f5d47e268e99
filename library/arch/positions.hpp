#pragma once

#include "arch/device.hpp"

namespace lacuna::arch {

// The positions 0 and 1 in each group.
inline constexpr uint32_t first_two_positions = 0x44444444;

// A tile is zero past A's edge, but a group's positions must ascend even where its values are zero. A second position
// of 0 occurs nowhere else, and becomes 1.
LACUNA_DEVICE uint32_t ascending(uint32_t positions) {
  return positions | (~(positions | positions >> 1) & first_two_positions);
}

}  // namespace lacuna::arch
