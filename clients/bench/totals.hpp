// The time of all of a model's layers together, or of all of a log's calls.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/results.hpp"

namespace lacuna::clients::bench {

// Each row counts as often as it says. A sum that lacks a row is no total, so it is empty.
struct Total {
  using Sum = std::optional<double>;

  std::string set;
  std::optional<int64_t> tokens;  // empty for all of the set
  double products = 0;
  Sum lacuna_us = 0;
  Sum plain_us = 0;  // without the epilogues, as all of the following
  Sum dense_us = 0;
  std::vector<Sum> peer_us{};
  Sum best_peer_us = 0;  // of each row
  Sum baseline_us = 0;   // with the epilogues
};

// For each set whose rows have names or counts. One that has the same layers for each N is summed N by N.
std::vector<Total> totals_of(const Sweep& sweep);

}  // namespace lacuna::clients::bench
