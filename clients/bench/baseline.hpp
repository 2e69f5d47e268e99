// The times of an earlier run, from the file that its --csv wrote.
#pragma once

#include <optional>
#include <vector>

#include "bench/results.hpp"

namespace lacuna::clients::bench {

struct Baseline {
  Comparison comparison;
  std::vector<std::optional<EarlierTime>> times;  // one for each case
};

// Rows are matched by their case, whatever their order. Throws BadSizeFile for a file that is no such CSV, and BadUsage
// if it was timed by the other method or has a time for none of the cases.
Baseline read_baseline(const Options& options, const std::vector<Case>& cases, Launches launches);

}  // namespace lacuna::clients::bench
