// Which cases run, and how much work each is.
#pragma once

#include <vector>

#include "bench/options.hpp"
#include "common/case.hpp"

namespace lacuna::clients::bench {

struct Selection {
  std::vector<Case> cases;
  std::vector<Case> left_out;  // by --max-gflop
};

// Throws BadUsage if a --set names none, or if no case is left.
Selection select_cases(const std::vector<Case>& in_file, const Options& options);

// Those of the dense product, whatever the format.
double operations(const Case& product);
// A as it is stored, B and D, each once.
double bytes_moved(const Case& product);

// "256x1568x512 TN", and the order and the batch where they are not the usual ones.
std::string shape_text(const Case& product);

}  // namespace lacuna::clients::bench
