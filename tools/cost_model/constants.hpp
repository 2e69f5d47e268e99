#pragma once

#include <vector>

namespace lacuna::fit {

struct Constant {
  double* value;
  double most;
};

// constants.py defines it, with a copy of each costs.hpp in which they are variables.
std::vector<Constant> all_constants();

}  // namespace lacuna::fit
