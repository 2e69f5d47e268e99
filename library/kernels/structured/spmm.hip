#include "kernels/products.hpp"
#include "kernels/shared/plan.hpp"
#include "select/catalog.hpp"

namespace lacuna {

void launch_product(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
  const KernelSpec& spec = catalog[choice.kernel];
  StructuredProduct own = product;
  if (spec.expands_2_4() && own.stored.k == 0) own.stored = stored_entries(own.a, own);
  launch_walking(own, {values_of(own.a), own.k, positions_of(own.a)}, spec, choice, context);
}

}  // namespace lacuna
