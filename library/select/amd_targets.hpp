// The AMD targets that Lacuna serves, and what their runtime does not say of them. The figures are from AMD's data
// sheets.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "select/device_traits.hpp"

namespace lacuna {

enum class MemoryKind : uint8_t { hbm2, hbm3, gddr6, system };

struct AmdTarget {
  std::string_view name;
  Chip chip;
  MemoryKind memory;
  // The Infinity Cache lies in front of the memory's channels, so a card with fewer of those has less of it.
  int infinity_cache_kib_per_bus_bit;
};

// clang-format off
inline constexpr AmdTarget amd_targets[] = {
    {"gfx90a",  Chip::gfx90a,  MemoryKind::hbm2,     0},
    {"gfx942",  Chip::gfx942,  MemoryKind::hbm3,    32},
    {"gfx950",  Chip::gfx950,  MemoryKind::hbm3,    32},
    {"gfx1100", Chip::gfx1100, MemoryKind::gddr6,  256},
    {"gfx1101", Chip::gfx1100, MemoryKind::gddr6,  256},
    {"gfx1102", Chip::gfx1100, MemoryKind::gddr6,  256},
    {"gfx1103", Chip::gfx1100, MemoryKind::system,   0},
    {"gfx1150", Chip::gfx1100, MemoryKind::system,   0},
    {"gfx1151", Chip::gfx1100, MemoryKind::system, 128},
    {"gfx1200", Chip::gfx12,   MemoryKind::gddr6,  256},
    {"gfx1201", Chip::gfx12,   MemoryKind::gddr6,  256},
};
// clang-format on

// Null if it is not served.
constexpr const AmdTarget* amd_target_named(std::string_view name) {
  const AmdTarget* found = std::ranges::find(amd_targets, name, &AmdTarget::name);
  return found == std::end(amd_targets) ? nullptr : found;
}

// For each cycle of the memory clock that the runtime reports, which is the controller's and not the bus's.
constexpr int transfers_per_clock(MemoryKind memory, double clock_ghz) {
  switch (memory) {
    case MemoryKind::hbm3:
      return 4;
    case MemoryKind::gddr6:
      return 16;
    case MemoryKind::system:  // LPDDR5's clock is near 1 GHz, and DDR5's above 2
      return clock_ghz < 1.5 ? 8 : 2;
    default:
      return 2;
  }
}

}  // namespace lacuna
