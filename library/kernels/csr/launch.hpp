#pragma once

#include "kernels/products.hpp"

namespace lacuna {

// Runs a kernel of the family `rows`.
void launch_by_rows(const BlockedEllProduct& product, const Choice& choice, const LaunchContext& context);

}  // namespace lacuna
