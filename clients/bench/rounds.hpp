// The sides of a row take turns, since a card is faster after a rest, and slower after a spell at its power limit.
#pragma once

#include <vector>

#include "bench/results.hpp"
#include "bench/timer.hpp"

namespace lacuna::clients::bench {

inline constexpr size_t most_rounds = 5;
inline constexpr Repeats one_round{.replays = 3};

// One way to compute a row, which has been timed once and checked. The recording holds the very launches that were.
struct Side {
  Measurement measured;
  Recording recording{};  // empty if it has no time
  double launch_us = 1;   // roughly, by the host's clock
};

// Gives each side the median and the spread of its rounds. Launches too slow for two rounds keep their first time.
void take_turns(const std::vector<Side*>& sides);

}  // namespace lacuna::clients::bench
