#include "bench/tune.hpp"

#include <algorithm>

namespace lacuna::clients::bench {
namespace {

constexpr double hopeless_estimate = 4;  // times the favourite's
constexpr double least_gain = 1.02;      // repeats of one kernel differ by less
constexpr double screening_replay_us = 500;
constexpr double close_estimate = 1.25;  // times the favourite's
constexpr double long_product_us = 50;

// Enough to rank the candidates; the winner is timed again in full.
Repeats screening(double us) {
  return {.launches = static_cast<size_t>(std::clamp<double>(screening_replay_us / us, 1, Repeats{}.launches)),
          .replays = 3,
          .is_rough = true};
}

}  // namespace

std::vector<lacuna_kernel> named(std::vector<lacuna_kernel> kernels, const std::vector<std::string>& prefixes) {
  if (prefixes.empty()) return kernels;
  std::erase_if(kernels, [&](const lacuna_kernel& kernel) {
    const std::string_view name = kernel.name;
    return std::ranges::none_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
  });
  return kernels;
}

Tuning tune(const std::vector<lacuna_kernel>& candidates, double favourite_us, bool hopeless_too,
            const MeasureKernel& measure) {
  const auto trial_of = [&](const lacuna_kernel& kernel, Repeats repeats) {
    return Trial{.kernel = kernel.name,
                 .splits = kernel.splits,
                 .estimated_us = kernel.estimated_us,
                 .measured = measure(kernel, repeats)};
  };
  const lacuna_kernel& favourite = candidates.front();

  Tuning tuning;
  const lacuna_kernel* fastest = &favourite;
  std::optional<double> fastest_us;
  for (const lacuna_kernel& kernel : candidates) {
    if (!hopeless_too && kernel.estimated_us > hopeless_estimate * favourite.estimated_us) continue;
    // A long product runs at the power limit, which a brief timing does not reach.
    const bool is_timed_in_full =
        favourite_us >= long_product_us && kernel.estimated_us <= close_estimate * favourite.estimated_us;
    const Repeats repeats = is_timed_in_full ? Repeats{} : screening(favourite_us);
    const Measurement& measured = tuning.candidates.emplace_back(trial_of(kernel, repeats)).measured;
    if (measured.status == Status::ok && (!fastest_us || measured.us < fastest_us)) {
      fastest = &kernel;
      fastest_us = measured.us;
    }
  }
  tuning.winner = tuning.candidates.front();
  if (fastest == &favourite) return tuning;

  // The least of many noisy times is too low, so the gain comes from fresh ones.
  const auto timed_again = [&](const lacuna_kernel& kernel) {
    Trial trial = trial_of(kernel, {});
    if (trial.measured.status != Status::ok) tuning.candidates.push_back(trial);
    return trial;
  };
  tuning.winner = timed_again(favourite);
  const Trial challenger = timed_again(*fastest);
  if (challenger.measured.status != Status::ok) return tuning;
  if (tuning.winner.measured.status == Status::ok) {
    const double gain = tuning.winner.measured.us.value_or(0) / challenger.measured.us.value_or(1);
    if (gain < least_gain) return tuning;
    tuning.gain = gain;
  }
  tuning.winner = challenger;
  return tuning;
}

}  // namespace lacuna::clients::bench
