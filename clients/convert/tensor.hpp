// Converts one tensor.
#pragma once

#include <lacuna/io.hpp>

#include "convert/options.hpp"
#include "convert/plan.hpp"

namespace lacuna::convert {

struct Outcome {
  int64_t bytes = 0;
  double kept = 1;          // the share of the magnitude
  int64_t pruned = 0;       // the non-zeros that pruning has dropped
  bool is_rounded = false;  // quantising has changed a weight
};

// Converts or copies it, as the step says. Without a writer it does the same work, and writes nothing.
Outcome take_step(const Handle& host, const Checkpoint& input, const Step& step, const Options& options,
                  Writer* writer);

}  // namespace lacuna::convert
