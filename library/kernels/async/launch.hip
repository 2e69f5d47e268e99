#include "kernels/async/catalog.hpp"
#include "kernels/operands/tiled_product.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna::async {

void enqueue(const AnyProduct& product, const Launch& launch) {
  launch_realigned(tiled_product_of(product, launch), launch, [](const TiledProduct& aligned, const Launch& own) {
    launch_instance<Loop>(staged_arguments(aligned, own), own);
  });
}

}  // namespace lacuna::async
