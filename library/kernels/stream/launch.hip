#include "kernels/operands/tiled_product.hpp"
#include "kernels/shared/instances.hpp"
#include "kernels/stream/arguments.hpp"
#include "kernels/stream/catalog.hpp"

namespace lacuna::stream {

void enqueue(const AnyProduct& any_product, const Launch& launch) {
  const TiledProduct product = tiled_product_of(any_product, launch);
  const KernelSpec& spec = launch.spec;
  const int64_t tile_rows = ceil_div<int64_t>(product.m, spec.tiling.tile.m);
  const int64_t tile_cols = ceil_div<int64_t>(product.n, spec.tiling.tile.n);
  const Inputs inputs{.values = byte_rows(product.a.values),
                      .positions = byte_rows(product.a.positions),
                      .b = byte_rows(spec.b_along_k ? transposed(product.b) : product.b),
                      .m = static_cast<int>(product.m),
                      .n = static_cast<int>(product.n),
                      .k = static_cast<int>(product.k),
                      .split_k = static_cast<int>(split_k(launch)),
                      .splits = Divisor(launch.splits),
                      .tile_cols = Divisor(tile_cols),
                      .tile_rows = Divisor(tile_rows),
                      .blocks = static_cast<uint32_t>(tile_rows * tile_cols * product.batch * launch.splits)};
  const Output output = output_of(product, launch.workspace, arch::wide_alignment, false);
  const bool stores_whole_pieces = output.wide && product.n % 8 == 0;
  launch_instance<Loop>(Arguments{inputs, has_common_epilogue(launch.shape), stores_whole_pieces, output}, launch);
}

}  // namespace lacuna::stream
