// Blocks that suit the matrix cores go through the tiled main loop, and all others entry by entry.
#include "kernels/csr/launch.hpp"
#include "kernels/products.hpp"
#include "kernels/tiled/launch.hpp"
#include "select/catalog.hpp"

namespace lacuna {

void launch_product(const BlockedEllProduct& product, const Choice& choice, const LaunchContext& context) {
  const KernelSpec& spec = catalog[choice.kernel];
  if (spec.family == Family::rows) return launch_by_rows(product, choice, context);
  const BlockedEll& a = product.a;
  TiledArguments arguments = tiled_arguments(product, a.values, a.width * a.block_size, spec, choice, context);
  arguments.slots = {a.indices, Divisor(a.block_size), Divisor(a.block_size / spec.tiling.tile.m), a.width};
  launch_tiled(arguments, choice.kernel, context);
}

}  // namespace lacuna
