#include "kernels/hopper/pipeline.hpp"
#include "kernels/operands/tiled_product.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna::hopper {
namespace {

// The view's rows are its lines.
arch::Tensor tensor_of(const View& view, int64_t batch, int64_t lines, int64_t length) {
  const int bytes = size_of(view.type);
  return {view.data,
          bytes,
          length,
          lines,
          view.batch_stride == 0 ? 1 : batch,
          view.row_stride * bytes,
          view.batch_stride * bytes};
}

void launch_aligned(const TiledProduct& product, const Launch& launch) {
  const KernelSpec& spec = launch.spec;
  const Extents& tile = spec.tiling.tile;
  const TiledA& a = product.a;
  const int a_lines = (spec.a_along_k ? tile.m : tile.k) / (spec.multicast == Multicast::a ? 2 : 1);
  // TMA takes longer to fill a line with zeros than to fetch it, and no sum of such a column is stored.
  const bool is_cut = spec.has_codes() && spec.multicast == Multicast::none && product.n < tile.n;
  const int b_cols = is_cut ? static_cast<int>(product.n) : tile.n;
  const int b_lines = (spec.b_along_k ? b_cols : tile.k) / (spec.multicast == Multicast::b ? 2 : 1);
  // The view has a row for each of M or N.
  const auto operand = [&](const View& view, int64_t rows, int64_t k, bool along_k) {
    return along_k ? tensor_of(view, product.batch, rows, k) : tensor_of(transposed(view), product.batch, k, rows);
  };

  Arguments arguments = {};
  const int64_t a_elements = spec.row().values(a.k) / (a_bits(spec.operands) == 4 ? 2 : 1);
  arguments.values =
      arch::tensor_map(operand(a.values, product.m, a_elements, spec.a_along_k), a_lines, spec.a_tile_bytes() / tile.m);
  if (span_bytes(spec) != 0) {
    arguments.positions = arch::tensor_map(operand(a.positions, product.m, spec.row().position_bytes(a.k), true),
                                           a_lines, span_bytes(spec));
  }
  arguments.b = arch::tensor_map(operand(transposed(product.b), product.n, product.k, spec.b_along_k), b_lines,
                                 panel_line_bytes(spec));
  arguments.schedule = schedule_of(product, launch);
  arguments.k_tiles = static_cast<int>(ceil_div<int64_t>(a.k, tile.k));
  arguments.stages = spec.tiling.stages;
  arguments.a_items = a.values.batch_stride == 0 ? 0 : 1;
  arguments.b_items = product.b.batch_stride == 0 ? 0 : 1;
  arguments.multicast = spec.multicast;
  arguments.output = output_of(product, launch.workspace, arch::wide_alignment);
  arguments.register_epilogue = launch.splits == 1 && launch.shape.register_epilogue;
  if (!spec.has_codes()) arguments.prefetch = prefetch_of(product, launch, 32);
  arguments.slots = a.slots;
  arguments.k = static_cast<int>(product.k);
  arguments.m = static_cast<int>(product.m);
  arguments.absent_bytes = (tile.n - b_cols) * tile.k * b_bytes(spec.operands);
  arguments.groups = a.groups;
  arguments.stores_by_tma = arguments.register_epilogue && size_of(product.d.type) == 2 && launch.shape.d_aligned;
  if (arguments.stores_by_tma) {
    const Output& output = arguments.output;
    const int box_cols = std::min(tile.n, 64);
    arguments.d = arch::tensor_map(tensor_of(output.d, product.batch, output.lines, output.line_length),
                                   output.transposed ? box_cols : 64, 2 * (output.transposed ? 64 : box_cols));
  }
  launch_instance<Loop>(arguments, launch);
}

}  // namespace

void enqueue(const AnyProduct& product, const Launch& launch) {
  launch_realigned(tiled_product_of(product, launch), launch, launch_aligned);
}

}  // namespace lacuna::hopper
