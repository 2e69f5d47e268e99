#include "kernels/structured/hopper/launch.hpp"

namespace lacuna::hopper {
namespace {

// The view's rows are its lines.
arch::Tensor tensor_of(const StructuredProduct& product, const View& view, int64_t lines, int64_t length) {
  const int bytes = size_of(view.type);
  return {view.data,
          bytes,
          length,
          lines,
          view.batch_stride == 0 ? 1 : product.batch,
          view.row_stride * bytes,
          view.batch_stride * bytes};
}

}  // namespace

Arguments arguments_of(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
  const KernelSpec& spec = catalog[choice.kernel];
  const Extents& tile = spec.tiling.tile;
  const Structured& a = product.a;
  const int bytes = stored_bytes(spec.operands);
  const int a_lines = spec.multicast == Multicast::a ? tile.m / 2 : tile.m;
  const int b_lines = (spec.b_along_k ? tile.n : tile.k) / (spec.multicast == Multicast::b ? 2 : 1);

  Arguments arguments = {};
  arguments.values = arch::tensor_map(tensor_of(product, values_of(a), product.m, values_per_row(product.k)), a_lines,
                                      tile.k / 2 * bytes);
  arguments.positions = arch::tensor_map(
      tensor_of(product, positions_of(a), product.m, position_bytes_per_row(product.k)), a_lines, spec.span_bytes());
  arguments.b = arch::tensor_map(spec.b_along_k ? tensor_of(product, transposed(product.b), product.n, product.k)
                                                : tensor_of(product, product.b, product.k, product.n),
                                 b_lines, spec.panel_line_bytes());
  arguments.schedule = schedule_of(product.m, product.n, product.k, product.batch, choice, context.device);
  arguments.k_tiles = static_cast<int>(ceil_div<int64_t>(product.k, tile.k));
  arguments.stages = spec.tiling.stages;
  arguments.a_items = a.values_batch_stride == 0 ? 0 : 1;
  arguments.b_items = product.b.batch_stride == 0 ? 0 : 1;
  arguments.multicast = spec.multicast;
  arguments.output = output_of(product, context.workspace, arch::wide_alignment);
  arguments.light_epilogue = choice.splits == 1 && has_light_epilogue(product);
  arguments.prefetch = prefetch_of(product, spec, choice.splits, context.device);
  arguments.stores_by_tma = arguments.light_epilogue && size_of(product.d.type) == 2 && has_aligned_output(product);
  if (arguments.stores_by_tma) {
    const Output& output = arguments.output;
    const int box_cols = std::min(tile.n, 64);
    arguments.d = arch::tensor_map(tensor_of(product, output.d, output.lines, output.line_length),
                                   output.transposed ? box_cols : 64, 2 * (output.transposed ? 64 : box_cols));
  }
  return arguments;
}

}  // namespace lacuna::hopper
