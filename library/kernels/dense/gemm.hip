// The dense product is the tiled main loop, on a dense A.
#include <utility>

#include "kernels/products.hpp"
#include "kernels/tiled/launch.hpp"
#include "select/catalog.hpp"

namespace lacuna {
namespace {

DenseProduct swapped(DenseProduct product) {
  std::swap(product.m, product.n);
  std::swap(product.a, product.b);
  Epilogue& e = product.epilogue;
  for (View* view : {&product.a, &product.b, &product.d, &e.c, &e.device_alpha, &e.device_beta, &e.row_scale,
                     &e.col_scale, &e.bias, &e.scale_d}) {
    *view = transposed(*view);
  }
  return product;
}

}  // namespace

void launch_product(const DenseProduct& product, const Choice& choice, const LaunchContext& context) {
  const KernelSpec& spec = catalog[choice.kernel];
  const DenseProduct own = spec.swapped ? swapped(product) : product;
  launch_tiled(tiled_arguments(own, own.a, own.k, spec, choice, context), choice.kernel, context);
}

}  // namespace lacuna
