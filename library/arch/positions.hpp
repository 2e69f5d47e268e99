// The positions of 2:4 in registers.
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

// Spreads up to four words of a 2:4 row's values to their positions, as a dense row holds them.
template <int ElementBytes>
class Expansion;

template <>
class Expansion<1> {
 public:
  Expansion() = default;
  LACUNA_DEVICE explicit Expansion(uint32_t positions) : positions_(positions) {}

  [[nodiscard]] LACUNA_DEVICE Words<2> of_word(uint32_t values, int index) const {
    const auto placed = [&](int i) { return (values >> 8 * i & 0xff) << (positions_ >> (8 * index + 2 * i) & 3) * 8; };
    return {placed(0) | placed(1), placed(2) | placed(3)};
  }

 private:
  uint32_t positions_;
};

// Shifts of 64 bits are slow, so this permutes bytes, and the four groups share the work of finding out how.
template <>
class Expansion<2> {
 public:
  Expansion() = default;

  // Twice the first position plus the second tells the six patterns apart. For each pattern, an element's table has
  // the byte that it begins with: 0 or 2 of the values, or 4 of a zero.
  LACUNA_DEVICE explicit Expansion(uint32_t positions) {
    constexpr uint64_t tables[] = {0x0404040400000004, 0x0404000004040204, 0x0004040204020404, 0x0204020402040404};
    const uint32_t nibbles = permute_bytes(positions, positions >> 4, 0x05010400);
    const uint32_t patterns = 2 * (nibbles & 0x03030303) + (nibbles >> 2 & 0x03030303);
    LACUNA_UNROLL
    for (int i = 0; i < 4; ++i) firsts_[i] = permute_bytes(tables[i], tables[i] >> 32, patterns);
  }

  [[nodiscard]] LACUNA_DEVICE Words<2> of_word(uint32_t values, int index) const {
    const auto pair = [&](int i) {
      const uint32_t firsts = permute_bytes(firsts_[i], firsts_[i + 1], 0x04040000 + index * 0x01010101);
      return permute_bytes(values, 0, firsts | 0x01000100);
    };
    return {pair(0), pair(2)};
  }

 private:
  uint32_t firsts_[4];  // for each element, a byte for each group
};

template <int ElementBytes, int Count>
LACUNA_DEVICE Words<2 * Count> expand_groups(const Words<Count>& values, uint32_t positions) {
  static_assert(Count <= 4);
  const Expansion<ElementBytes> expansion(positions);
  Words<2> dense[Count];
  LACUNA_UNROLL
  for (int i = 0; i < Count; ++i) dense[i] = expansion.of_word(values.word[i], i);
  return bits_as<Words<2 * Count>>(dense);
}

}  // namespace lacuna::arch
