// hipSPARSELt's published times for 2:4 in f16. AMD's constants are anchored on them until a card has timed Lacuna.
#pragma once

#include <string>
#include <vector>

#include "kernels/family.hpp"

namespace lacuna::fit {

struct PublishedTime {
  DeviceTraits device;
  Shape shape;
  double us;
  bool is_held_out;  // every third
};

std::vector<PublishedTime> read_published(const std::string& path);

// What AMD's cost model expects of the best of hipSPARSELt's kernels, and not of Lacuna's.
double hipsparselt_us(const Shape& shape, const DeviceTraits& device);

}  // namespace lacuna::fit
