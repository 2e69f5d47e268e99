// What the launchers share. Kernels are compiled in groups, by family, type and layout of B.
#pragma once

#include "arch/launch_options.hpp"
#include "kernels/structured/spmm.hpp"
#include "kernels/structured/stage.hpp"
#include "select/occupancy.hpp"

namespace lacuna {

Schedule schedule_of(const StructuredProduct& product, const KernelSpec& spec, int splits, const DeviceTraits& device);
Prefetch prefetch_of(const StructuredProduct& product, const KernelSpec& spec, int splits, const DeviceTraits& device);
TiledArguments tiled_arguments(const StructuredProduct& product, const Choice& choice, const LaunchContext& context);

arch::LaunchOptions launch_options(const KernelSpec& spec, const DeviceTraits& device);

using Launch = void(const StructuredProduct&, const Choice&, const LaunchContext&);

void launch_realigned(Launch launch, StructuredProduct product, const Choice& choice, const LaunchContext& context);

template <Family Loop, Operands Kind, bool AlongK>
void launch_group(const StructuredProduct& product, const Choice& choice, const LaunchContext& context);

}  // namespace lacuna
