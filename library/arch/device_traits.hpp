// What the cost model and the launchers know of a GPU.
#pragma once

#include "arch/chips.hpp"

namespace lacuna {

struct DeviceTraits {
  Chip chip = {};
  int compute_units = 0;    // as the runtime counts them
  int shared_bytes = 0;     // the most that one block may have
  int64_t cache_bytes = 0;  // L2
  double clock_ghz = 0;     // the peak
  double memory_gbps = 0;   // likewise

  [[nodiscard]] constexpr const ChipFacts& facts() const { return facts_of(chip); }
};

// The runtime reports the clock of the memory's controller, and not that of its bus.
constexpr double memory_gbps_of(MemoryKind memory, double clock_ghz, double bus_bits) {
  int transfers = 2;
  if (memory == MemoryKind::hbm3) transfers = 4;
  if (memory == MemoryKind::gddr6) transfers = 16;
  if (memory == MemoryKind::system && clock_ghz < 1.5) transfers = 8;  // that is LPDDR5: DDR5's clock is above 2 GHz
  return clock_ghz * transfers * bus_bits / 8;
}

}  // namespace lacuna
