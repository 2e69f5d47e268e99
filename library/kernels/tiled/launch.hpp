// The way into the tiled main loop, for every form of A.
#pragma once

#include "arch/launch_options.hpp"
#include "kernels/shared/context.hpp"
#include "kernels/tiled/arguments.hpp"

namespace lacuna {

// k is what the main loop walks.
Schedule schedule_of(int64_t m, int64_t n, int64_t k, int64_t batch, const Choice& choice, const DeviceTraits& device);

// The view has a row for each of M or N, and a column for each of K.
Source source_of(const View& view, int64_t rows, int64_t k, bool along_k);

// Without the positions or the slots of A.
template <class A>
TiledArguments tiled_arguments(const Product<A>& product, const View& values, int64_t walked_k, const KernelSpec& spec,
                               const Choice& choice, const LaunchContext& context) {
  const Source a = source_of(values, product.m, walked_k, spec.a_along_k);
  const Source b = source_of(transposed(product.b), product.n, product.k, spec.b_along_k);
  return {.schedule = schedule_of(product.m, product.n, walked_k, product.batch, choice, context.device),
          .m = product.m,
          .n = product.n,
          .k = product.k,
          .values = a,
          .positions = {},
          .b = b,
          .is_wide = (a.wide && b.wide) || is_full_precision(spec.operands),
          .a_type = values.type,
          .b_type = product.b.type,
          .prefetch = {},
          .output = output_of(product, context.workspace, arch::wide_alignment),
          .slots = {}};
}

arch::LaunchOptions launch_options(const KernelSpec& spec, const DeviceTraits& device);

void launch_tiled(const TiledArguments& arguments, int kernel, const LaunchContext& context);

using TiledLaunch = void(const TiledArguments&, int, const LaunchContext&);

template <Family Loop, lacuna_route Route, Operands Kind, bool AlongK>
void launch_tiled_group(const TiledArguments& arguments, int kernel, const LaunchContext& context);

}  // namespace lacuna
