// What the launchers of 2:4 kernels share.
#pragma once

#include "kernels/products.hpp"
#include "kernels/tiled/launch.hpp"
#include "select/occupancy.hpp"

namespace lacuna {

Prefetch prefetch_of(const StructuredProduct& product, const KernelSpec& spec, int splits, const DeviceTraits& device);

using Launch = void(const StructuredProduct&, const Choice&, const LaunchContext&);

void launch_realigned(Launch launch, StructuredProduct product, const Choice& choice, const LaunchContext& context);

template <Operands Kind, bool AlongK>
void launch_hopper_group(const StructuredProduct& product, const Choice& choice, const LaunchContext& context);

}  // namespace lacuna
