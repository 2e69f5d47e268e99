// Defines launch_tiled_group, for the translation units that instantiate it.
#pragma once

#include "kernels/shared/dispatch.hpp"
#include "kernels/tiled/kernel.hpp"
#include "kernels/tiled/launch.hpp"
#include "select/occupancy.hpp"

namespace lacuna {

template <class C>
struct TiledLauncher {
  static void launch(const TiledArguments& arguments, const KernelSpec& spec, const LaunchContext& context) {
    const uint32_t works = arguments.schedule.works();
    const uint32_t blocks =
        C::family == Family::tiled ? std::min<uint32_t>(works, resident_blocks(spec, context.device)) : works;
    arch::launch<tiled_product<C>>(blocks, C::threads, C::shared_bytes, context.stream, arguments,
                                   launch_options(spec, context.device));
  }
};

template <Family Loop, lacuna_route Route, Operands Kind, bool AlongK>
void launch_tiled_group(const TiledArguments& arguments, int kernel, const LaunchContext& context) {
  Group<Loop, Route, Kind, AlongK>::template launch<TiledLauncher>(kernel, arguments, catalog[kernel], context);
}

}  // namespace lacuna
