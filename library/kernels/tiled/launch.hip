#include "kernels/operands/tiled_product.hpp"
#include "kernels/shared/instances.hpp"
#include "kernels/tiled/catalog.hpp"

namespace lacuna::tiled {

void enqueue(const AnyProduct& product, const Launch& launch) {
  launch_instance<Loop>(staged_arguments(tiled_product_of(product, launch), launch), launch);
}

}  // namespace lacuna::tiled
