#include "kernels/burst/arguments.hpp"
#include "kernels/burst/plan.hpp"
#include "kernels/hopper/tensors.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna::burst {
namespace {

Loads loads_of(const TiledProduct& product, const Plan& plan, const Launch& launch) {
  const KernelSpec& spec = launch.spec;
  const Extents& tile = spec.tiling.tile;
  const int b_bytes = plan.cols * spec.b_tile_bytes() / tile.n;
  const auto word = [](int value) { return static_cast<uint32_t>(value); };
  return {.splits = Divisor(launch.splits),
          .rows = static_cast<uint16_t>(plan.rows),
          .cols = static_cast<uint16_t>(plan.cols),
          .last_row = hopper::last_start(product.m, plan.rows, product, launch.shape),
          .last_col = hopper::last_start(product.n, plan.cols, product, launch.shape),
          .k = word(plan.k),
          .split_k = word(plan.split_k),
          .lap_k = word(plan.stages * tile.k),
          .b_bytes = word(plan.b_bytes),
          .stage_bytes = word(plan.stage_bytes),
          .step_bytes = word((plan.rows * line_bytes + b_bytes) / stage_steps),
          .positions_offset = word(plan.positions_offset),
          .positions_bytes = word(plan.rows * plan.positions_pitch),
          .waves = word(4 * plan.warpgroups),
          .a_items = product.a.values.batch_stride != 0,
          .b_items = product.b.batch_stride != 0};
}

void set_maps(Arguments& arguments, const TiledProduct& product, const Plan& plan, const KernelSpec& spec) {
  const hopper::InputTensors inputs = hopper::input_tensors(product, spec);
  const int stage_k = spec.tiling.tile.k;
  const int b_line_bytes = hopper::panel_line_bytes(spec);
  // Of the boxes in which a stage of so much K ends.
  const auto values = [&](int k) {
    return spec.a_along_k ? arch::tensor_map(inputs.values, plan.rows, k * line_bytes / stage_k, line_bytes)
                          : arch::tensor_map(inputs.values, k, 2 * std::min(plan.rows, 64), line_bytes);
  };
  const auto b = [&](int k) {
    return spec.b_along_k
               ? arch::tensor_map(inputs.b, plan.cols, (k * inputs.b.element_bytes - 1) % line_bytes + 1, line_bytes)
               : arch::tensor_map(inputs.b, k, std::min(2 * plan.cols, b_line_bytes), b_line_bytes);
  };
  const int last_k = plan.k % stage_k;
  if (plan.k > stage_k / 2) arguments.b = b(stage_k);
  if (plan.k >= stage_k) arguments.values = values(stage_k);
  if (plan.positions_pitch != 0 && plan.split_k > plan.stages * stage_k)
    arguments.positions = arch::tensor_map(inputs.positions, plan.rows, plan.positions_pitch, 0);
  if (last_k == 0) return;
  arguments.last_values = values(last_k);
  arguments.last_b = b(last_k);
}

void set_epilogue(Arguments& arguments, const TiledProduct& product, const Launch& launch) {
  const Output& output = arguments.output = output_of(product, launch.workspace, arch::wide_alignment);
  arguments.register_epilogue = launch.shape.register_epilogue;
  arguments.d_aligned = launch.shape.d_aligned;
  arguments.may_store_in_full = !arguments.register_epilogue || output.recomputes;
  const bool stores_chunks = !arguments.may_store_in_full && arguments.d_aligned && size_of(output.d.type) == 2;
  arguments.is_plain = stores_chunks && output.steps == 0 && output.alpha == 1;
  arguments.pools_slabs = stores_chunks && output.transposed && launch.splits == 1;
}

void launch_aligned(const TiledProduct& product, const Launch& launch) {
  Shape shape = launch.shape;
  shape.n = product.n;  // which is less in a pass over a part of B
  const std::optional<Plan> planned = plan_of({launch.spec, shape, launch.splits, launch.device});
  if (!planned) fail(LACUNA_INTERNAL_ERROR, "the chosen kernel has no grid for this product");
  const Plan& plan = *planned;
  Arguments arguments = {};
  arguments.loads = loads_of(product, plan, launch);
  arguments.m = static_cast<int>(product.m);
  arguments.n = static_cast<int>(product.n);
  if (plan.positions_pitch != 0) {
    arguments.all_positions = byte_rows(product.a.positions);
    arguments.row_lane_bits = std::bit_width(arguments.loads.lap_k / 8 / chunk_bytes - 1);
    arguments.positions_of_row = static_cast<uint32_t>(launch.spec.row().position_bytes(product.k));
  }
  arguments.positions_pitch = plan.positions_pitch;
  arguments.partials_offset = plan.partials_offset;
  arguments.partials_replace_stages = plan.partials_replace_stages;
  arguments.blocks = dim3(plan.row_tiles * launch.splits, plan.col_tiles, product.batch);
  arguments.shared_bytes = plan.shared_bytes;
  set_epilogue(arguments, product, launch);
  set_maps(arguments, product, plan, launch.spec);
  launch_instance<Loop>(arguments, launch);
}

}  // namespace

void enqueue(const AnyProduct& product, const Launch& launch) {
  launch_realigned(tiled_product_of(product, launch), launch, launch_aligned);
}

}  // namespace lacuna::burst
