#include "kernels/hopper/pipeline.hpp"
#include "kernels/hopper/tensors.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna::hopper {
namespace {

// Splits begin their spans anywhere. Without them, the last one's box can end where the positions do.
void set_spans(Arguments& arguments, const arch::Tensor& positions, int lines, const Launch& launch) {
  const int whole = span_bytes(launch.spec);
  const int64_t line_bytes = round_up<int64_t>(positions.line_length, chunk_bytes);
  const auto last = static_cast<int>(line_bytes % whole);
  arguments.positions = arch::tensor_map(positions, lines, whole, whole);
  arguments.last_span_k = -1;
  if (last == 0 || launch.splits > 1) return;
  arguments.last_positions = arch::tensor_map(positions, lines, last, whole);
  arguments.last_span_k = static_cast<int>(8 * (line_bytes - last));
  arguments.last_span_bytes = launch.spec.tiling.tile.m * last;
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
  const auto map = [](const arch::Tensor& tensor, int lines, int line_bytes) {
    return arch::tensor_map(tensor, lines, line_bytes, line_bytes);
  };

  const InputTensors inputs = input_tensors(product, spec);
  Arguments arguments = {};
  arguments.values = map(inputs.values, a_lines, spec.a_tile_bytes() / tile.m);
  if (span_bytes(spec) != 0) set_spans(arguments, inputs.positions, a_lines, launch);
  arguments.b = map(inputs.b, b_lines, panel_line_bytes(spec));
  arguments.schedule = schedule_of(product, launch);
  const bool may_move = launch.splits == 1 && spec.route != LACUNA_ROUTE_BLOCKED_ELL;
  arguments.last_row = may_move ? last_start(product.m, tile.m, product, launch.shape) : INT32_MAX;
  arguments.last_col = may_move ? last_start(product.n, tile.n, product, launch.shape) : INT32_MAX;
  arguments.k_tiles = static_cast<int>(ceil_div<int64_t>(a.k, tile.k));
  arguments.stages = spec.tiling.stages;
  arguments.a_items = a.values.batch_stride == 0 ? 0 : 1;
  arguments.b_items = product.b.batch_stride == 0 ? 0 : 1;
  arguments.multicast = spec.multicast;
  arguments.output = output_of(product, launch.workspace, arch::wide_alignment);
  arguments.register_epilogue = launch.splits == 1 && launch.shape.register_epilogue;
  arguments.slots = a.slots;
  arguments.k = static_cast<int>(product.k);
  arguments.m = static_cast<int>(product.m);
  arguments.n = static_cast<int>(product.n);
  arguments.absent_bytes = (tile.n - b_cols) * tile.k * b_bytes(spec.operands);
  arguments.groups = a.groups;
  arguments.stores_by_tma = arguments.register_epilogue && size_of(product.d.type) == 2 && launch.shape.d_aligned;
  if (arguments.stores_by_tma) {
    const Output& output = arguments.output;
    const int cols = box_cols(spec);
    arguments.d = map(tensor_of(output.d, product.batch, output.lines, output.line_length),
                      output.transposed ? cols : 64, 2 * (output.transposed ? 64 : cols));
  }
  launch_instance<Loop>(arguments, launch);
}

}  // namespace

void enqueue(const AnyProduct& product, const Launch& launch) {
  launch_realigned(tiled_product_of(product, launch), launch, launch_aligned);
}

}  // namespace lacuna::hopper
