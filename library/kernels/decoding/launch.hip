#include "kernels/decoding/arguments.hpp"
#include "kernels/decoding/catalog.hpp"
#include "kernels/operands/aligned_copy.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna::decoding {

void enqueue(const AnyProduct& product, const Launch& launch) {
  const Plan plan(launch);
  const auto& a = std::get<Compact>(product.a);
  const bool is_grouped = product.call.operation == Operation::multiply_groups;
  View columns = transposed(product.b);
  if (plan.b_bytes > 0) {
    const int64_t items = columns.batch_stride == 0 ? 1 : product.batch;
    columns = aligned_copy(columns, {product.n, product.k, items}, launch.workspace + plan.b_offset, launch);
  }
  const Inputs inputs{.values = byte_rows(a.values),
                      .pattern = byte_rows(a.pattern),
                      .b = byte_rows(columns),
                      .groups = group_arrays_of(a),
                      .m = static_cast<int>(product.m),
                      .n = static_cast<int>(product.n),
                      .k = static_cast<int>(product.k),
                      .split_k = static_cast<int>(plan.split_k),
                      .tile_m = plan.tile_m,
                      .splits = Divisor(launch.splits),
                      .tile_cols = Divisor(plan.tile_cols),
                      .tile_rows = Divisor(plan.tile_rows),
                      .blocks = static_cast<uint32_t>(plan.tiles * launch.splits),
                      .expert_count = is_grouped ? static_cast<int>(product.batch) : 0};
  Output output = output_of(product, launch.workspace, arch::wide_alignment);
  if (is_grouped && !output.transposed) {  // a group may begin anywhere in a row of D
    output.wide = false;
    output.per_store = 1;
  }
  launch_instance<Loop>(Arguments{inputs, product.call.group_ends, a, product.b, launch.bad_row, output}, launch);
}

}  // namespace lacuna::decoding
