#include "kernels/operands/tiled_product.hpp"
#include "kernels/shared/instances.hpp"
#include "kernels/stream/arguments.hpp"
#include "kernels/stream/catalog.hpp"

namespace lacuna::stream {
namespace {

Lines rows_of(const View& view) {
  const int bytes = size_of(view.type);
  return {view.data, view.batch_stride * bytes, view.row_stride * bytes};
}

}  // namespace

void enqueue(const AnyProduct& any_product, const Launch& launch) {
  const TiledProduct product = tiled_product_of(any_product, launch);
  const KernelSpec& spec = launch.spec;
  const int64_t tile_rows = ceil_div<int64_t>(product.m, spec.tiling.tile.m);
  const int64_t tile_cols = ceil_div<int64_t>(product.n, spec.tiling.tile.n);
  const Inputs inputs{.values = rows_of(product.a.values),
                      .positions = rows_of(product.a.positions),
                      .b = rows_of(spec.b_along_k ? transposed(product.b) : product.b),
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
