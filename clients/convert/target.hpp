// The files that a conversion is to write, and what stands in the way of writing them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "convert/plan.hpp"

namespace lacuna::convert {

// One file of tensors.
struct Target {
  std::string shard;  // its name in the index, if it is a shard
  std::vector<const Step*> steps;
  std::map<std::string, std::string> metadata;
};

// A folder keeps the shards of its checkpoints; any other OUT is one file. Refuses what those files could not hold.
std::vector<Target> targets_of(const Plan& plan, const Options& options);

// Refuses an OUT that exists, unless the options force it.
void require_free_output(const Options& options);
// Refuses an OUT that is a part of the input, whatever the options.
void require_separate_output(const std::vector<Plan>& plans, const Options& options);

}  // namespace lacuna::convert
