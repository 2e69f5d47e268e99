#pragma once

#include "kernels/structured/dispatch.hpp"
#include "kernels/structured/tiled_kernel.hpp"

namespace lacuna {

template <class C>
struct Launcher<C, false> {
  static void launch(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
    const KernelSpec& spec = catalog[choice.kernel];
    const TiledArguments arguments = tiled_arguments(product, choice, context);
    const uint32_t works = arguments.schedule.works();
    const uint32_t blocks =
        C::family == Family::tiled ? std::min<uint32_t>(works, resident_blocks(spec, context.device)) : works;
    arch::launch<structured_product<C>>(blocks, C::threads, C::shared_bytes, context.stream, arguments,
                                        launch_options(spec, context.device));
  }
};

}  // namespace lacuna
