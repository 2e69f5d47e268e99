// How long a kernel takes, from what it must move and multiply. docs/performance.md says how well that holds.
#pragma once

#include "select/kernel_spec.hpp"
#include "select/select.hpp"

namespace lacuna {

// The kernel must be able to run the shape with this many splits.
double estimated_us(const Shape& shape, const KernelSpec& spec, int splits, const DeviceTraits& device);

}  // namespace lacuna
