// Blocks that suit the matrix cores go through the main loops of 2:4, and all others entry by entry.
#include "kernels/csr/launch.hpp"
#include "kernels/products.hpp"
#include "kernels/shared/plan.hpp"
#include "select/catalog.hpp"

namespace lacuna {

void launch_product(const BlockedEllProduct& product, const Choice& choice, const LaunchContext& context) {
  const KernelSpec& spec = catalog[choice.kernel];
  if (spec.family == Family::rows) return launch_by_rows(product, choice, context);
  const BlockedEll& a = product.a;
  const Slots slots{.indices = a.indices,
                    .block_size = Divisor(a.block_size),
                    .tiles_per_block = Divisor(a.block_size / spec.tiling.tile.m),
                    .width = product.k > 0 ? a.width : 0,
                    .block_cols = static_cast<uint64_t>(ceil_div(product.k, a.block_size)),
                    .bad_row = context.bad_row};
  launch_walking(product, {a.values, a.width * a.block_size, {}, slots}, spec, choice, context);
}

}  // namespace lacuna
