#include "bench/rounds.hpp"

#include <algorithm>

#include "bench/interrupt.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr double longest_rounds_us = 2e6;  // of one side

// The range of the middle half, since another program may have had the machine during any one round.
double spread_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t outer = samples.size() / 4;
  return (samples[samples.size() - 1 - outer] - samples[outer]) / median(samples);
}

}  // namespace

void take_turns(const std::vector<Side*>& sides) {
  std::vector<Side*> timed;
  size_t rounds = most_rounds;
  for (Side* side : sides) {
    if (!side->recording) continue;
    timed.push_back(side);
    rounds = static_cast<size_t>(std::min<double>(rounds, longest_rounds_us / side->launch_us));
  }
  if (rounds < 2) return;

  std::vector<std::vector<double>> samples(timed.size());
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t turn = 0; turn < timed.size(); ++turn) {
      stop_if_interrupted();
      const size_t side = (round + turn) % timed.size();
      samples[side].push_back(timed[side]->recording());
    }
  }
  for (size_t side = 0; side < timed.size(); ++side) {
    timed[side]->measured.us = median(samples[side]);
    timed[side]->measured.spread = spread_of(samples[side]);
  }
}

}  // namespace lacuna::clients::bench
