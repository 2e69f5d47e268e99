// The sentences that the terminal and the report share.
#pragma once

#include <string>
#include <vector>

#include "bench/summary.hpp"

namespace lacuna::clients::bench {

// The device and the method.
std::vector<std::string> opening_notes(const Sweep& sweep);
// The worst row, one-time costs, what was left out, and the outcome.
std::vector<std::string> closing_notes(const Sweep& sweep, const Group& all);
std::vector<std::string> left_out_notes(const std::vector<Case>& left_out, const Skipped& skipped);
// None without a baseline.
std::vector<std::string> comparison_notes(const Sweep& sweep, const Group& all);

}  // namespace lacuna::clients::bench
