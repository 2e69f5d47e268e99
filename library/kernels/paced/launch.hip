#include "kernels/estimate/occupancy.hpp"
#include "kernels/operands/tiled_product.hpp"
#include "kernels/paced/arguments.hpp"
#include "kernels/paced/catalog.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna::paced {
namespace {

// The view has a row for each of M or N, and a column for each of K.
Lines lines_of(const View& view, bool along_k) {
  const int bytes = size_of(view.type);
  return {view.data, view.batch_stride * bytes,
          static_cast<uint32_t>((along_k ? view.row_stride : view.col_stride) * bytes)};
}

uint32_t stagger_of(const TiledProduct& product, const Launch& launch) {
  constexpr int64_t most_stages = 32;
  const int64_t stages = product.k / launch.spec.tiling.tile.k;
  return launch.spec.staggered ? std::bit_floor<uint32_t>(std::clamp<int64_t>(stages, 1, most_stages)) - 1 : 0;
}

uint32_t common_stride_of(const Output& output, const Shape& shape) {
  // A lone line has no stride, but the range check of its buffer needs one.
  const int64_t stride = std::max(output.d.row_stride, output.line_length) * size_of(output.d.type);
  const bool is_common = shape.register_epilogue && shape.d_aligned && stride < longest_stride;
  return is_common ? static_cast<uint32_t>(stride) : 0;
}

}  // namespace

void enqueue(const AnyProduct& any, const Launch& launch) {
  const TiledProduct product = tiled_product_of(any, launch);
  const Schedule schedule = schedule_of(product, launch);
  const Output output = output_of(product, launch.workspace, arch::wide_alignment);
  const Inputs inputs{.values = lines_of(product.a.values, launch.spec.a_along_k),
                      .positions = lines_of(product.a.positions, true),
                      .b = lines_of(transposed(product.b), launch.spec.b_along_k),
                      .schedule = schedule,
                      .blocks = std::min<uint32_t>(schedule.works(), resident_blocks(launch.spec, launch.device)),
                      .stagger = stagger_of(product, launch),
                      .m = static_cast<int>(product.m),
                      .n = static_cast<int>(product.n),
                      .k = static_cast<int>(product.k)};
  launch_instance<Loop>(Arguments{inputs, common_stride_of(output, launch.shape), output}, launch);
}

}  // namespace lacuna::paced
