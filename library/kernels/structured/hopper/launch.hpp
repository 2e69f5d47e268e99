#pragma once

#include "kernels/shared/dispatch.hpp"
#include "kernels/structured/hopper/kernel.hpp"
#include "kernels/structured/launch.hpp"

namespace lacuna {
namespace hopper {
Arguments arguments_of(const StructuredProduct& product, const Choice& choice, const LaunchContext& context);
}

template <class C>
struct HopperLauncher {
  static void launch(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
    const KernelSpec& spec = catalog[choice.kernel];
    const hopper::Arguments arguments = hopper::arguments_of(product, choice, context);
    const arch::LaunchOptions options = launch_options(spec, context.device);
    const uint32_t clusters =
        std::min<uint32_t>(arguments.schedule.works(), resident_blocks(spec, context.device) / options.cluster);
    arch::launch<hopper::structured_product<C>>(clusters * options.cluster, C::threads, spec.shared_bytes(),
                                                context.stream, arguments, options);
  }
};

template <Operands Kind, bool AlongK>
void launch_hopper_group(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
  Group<Family::hopper, LACUNA_ROUTE_2_4, Kind, AlongK>::template launch<HopperLauncher>(choice.kernel, product, choice,
                                                                                         context);
}

}  // namespace lacuna
