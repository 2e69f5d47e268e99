#include "kernels/shared/dispatch.hpp"
#include "kernels/structured/launch.hpp"

namespace lacuna {
namespace {

void launch_tiled_2_4(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
  const KernelSpec& spec = catalog[choice.kernel];
  TiledArguments arguments = tiled_arguments(product, values_of(product.a), product.k, spec, choice, context);
  arguments.positions = source_of(positions_of(product.a), product.m, product.k, true);
  arguments.is_wide = arguments.is_wide && arguments.positions.wide;
  arguments.prefetch = prefetch_of(product, spec, choice.splits, context.device);
  launch_tiled(arguments, choice.kernel, context);
}

struct StructuredGroup {
  template <size_t Index>
  static constexpr Launch* of() {
    constexpr KernelSpec spec = catalog[Index];
    if constexpr (arch::is_of_this_vendor(spec.chip) && spec.family == Family::hopper) {
      return &launch_hopper_group<spec.operands, spec.b_along_k>;
    } else {
      return &launch_tiled_2_4;
    }
  }
};

}  // namespace

Prefetch prefetch_of(const StructuredProduct& product, const KernelSpec& spec, int splits, const DeviceTraits& device) {
  const Shape shape{.m = product.m, .n = product.n, .k = product.k, .batch = product.batch, .b_type = product.b.type};
  const int bytes = stored_bytes(spec.operands);
  const int64_t k = prefetched_k(shape, spec, splits, device);
  const View b = spec.b_along_k ? transposed(product.b) : product.b;
  if (k == 0 || b.col_stride != 1) return {};
  // The first blocks are the first to find room. But a kernel that streams would evict what they ask for so early,
  // and the others start just as it ends.
  const uint32_t first_blocks = spec.family == Family::hopper ? 32 : 64;
  Prefetch prefetch(streams(shape, device) ? resident_blocks(spec, device) : first_blocks);
  prefetch.add(b.data, b.row_stride * bytes, spec.b_along_k ? product.n : k, (spec.b_along_k ? k : product.n) * bytes);
  prefetch.add(product.a.values, product.a.values_row_stride * bytes, product.m, values_per_row(k) * bytes);
  prefetch.add(positions_of(product.a).data, product.a.positions_row_stride, product.m, position_bytes_per_row(k));
  return prefetch;
}

void launch_product(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
  Launch* launch = table_by_kernel<StructuredGroup>[choice.kernel];
  if constexpr (arch::wide_alignment > 1) {
    if (catalog[choice.kernel].family != Family::tiled && !shape_of(product, context.workspace_bytes).aligned()) {
      return launch_realigned(launch, product, choice, context);
    }
  }
  launch(product, choice, context);
}

}  // namespace lacuna
