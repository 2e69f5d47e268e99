// Runs a kernel's blocks, and the waves of each, in seeded orders.
#pragma once

#include <functional>

#include "chips.hpp"
#include "hip/hip_runtime_api.h"

namespace wavesim {

// Throws a Fault that says where the kernel went wrong. Launches from several host threads take turns.
void run_grid(const Chip& chip, dim3 grid, dim3 block, const std::function<void()>& kernel);

}  // namespace wavesim
