// How many copies of the operands the launches rotate over, and how many launches a timing can afford.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>

#include "common/case.hpp"

namespace lacuna::clients::bench {

// The bytes of one copy of a product's operands.
struct Footprint {
  double touched;    // by a launch, each counted once
  double allocated;  // with the padding, and with what else must be kept for each copy
};

Footprint footprint_of(const Case& product);

// A graph has a node for each launch, and the time to build it grows with them. This many cover twice the 256 MiB of
// MI300X from operands of half a megabyte on.
inline constexpr size_t most_copies = 1024;

// Enough to cover twice the last cache, unless they would take too much of the memory, or too long to visit.
size_t copies_to_rotate(const lacuna_device_info& device, const Footprint& each, double launch_us);
// Whether so many are too few for that, so that a launch may find its operands in the cache.
bool stays_cached(const lacuna_device_info& device, const Footprint& each, size_t copies);

struct Repeats {
  size_t launches = 20;  // in one replay
  size_t replays = 7;
  bool warm_up = true;    // one more replay comes first
  bool is_rough = false;  // a timer may visit few of the copies, if it clears the cache between replays
};

// Fewer than wanted where launches are slow, as under an emulator. Each replay visits all copies equally often.
Repeats affordable(Repeats wanted, size_t copies, double launch_us);

}  // namespace lacuna::clients::bench
