#include <array>
#include <utility>

#include "kernels/structured/launch.hpp"
#include "select/catalog.hpp"

namespace lacuna {
namespace {

// The view's rows are its lines.
Source source_of(const View& view, int64_t length) {
  const int bytes = size_of(view.type);
  return {view.data, view.batch_stride * bytes, view.row_stride * bytes, view.col_stride * bytes,
          has_aligned_lines(view, length, arch::wide_alignment)};
}

template <size_t Index>
constexpr Launch* group_of() {
  constexpr KernelSpec spec = catalog[Index];
  if constexpr (arch::is_of_this_vendor(spec.chip)) {
    return &launch_group<spec.family, spec.operands, spec.b_along_k>;
  } else {
    return nullptr;
  }
}

template <size_t... Index>
constexpr std::array<Launch*, catalog.size()> groups_of(std::index_sequence<Index...> /*all*/) {
  return {group_of<Index>()...};
}

}  // namespace

Schedule schedule_of(const StructuredProduct& product, const KernelSpec& spec, int splits, const DeviceTraits& device) {
  const Extents tile = spec.cluster_tile();
  const int64_t tile_rows = ceil_div<int64_t>(product.m, tile.m);
  const int64_t tile_cols = ceil_div<int64_t>(product.n, tile.n);
  const int64_t units = std::max<int64_t>(ceil_div<int64_t>(product.k, spec.split_unit()), 1);
  return {tile_rows, tile_cols, product.batch, units, splits, band_rows(tile_rows, product.k, spec, device)};
}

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

TiledArguments tiled_arguments(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
  const KernelSpec& spec = catalog[choice.kernel];
  const Source values = source_of(values_of(product.a), product.k);
  const Source positions = source_of(positions_of(product.a), product.k);
  const Source b = spec.b_along_k ? source_of(transposed(product.b), product.k) : source_of(product.b, product.n);
  return {.schedule = schedule_of(product, spec, choice.splits, context.device),
          .m = product.m,
          .n = product.n,
          .k = product.k,
          .values = values,
          .positions = positions,
          .b = b,
          .is_wide = values.wide && positions.wide && b.wide,
          .a_type = product.a.type,
          .b_type = product.b.type,
          .prefetch = prefetch_of(product, spec, choice.splits, context.device),
          .output = output_of(product, context.workspace, arch::wide_alignment)};
}

arch::LaunchOptions launch_options(const KernelSpec& spec, const DeviceTraits& device) {
  return {starts_early(device), spec.multicast == Multicast::none ? 1U : 2U};
}

void launch_spmm(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
  static constexpr auto groups = groups_of(std::make_index_sequence<catalog.size()>());
  if constexpr (arch::wide_alignment > 1) {
    if (catalog[choice.kernel].family != Family::tiled && !shape_of(product, context.workspace_bytes).aligned()) {
      return launch_realigned(groups[choice.kernel], product, choice, context);
    }
  }
  groups[choice.kernel](product, choice, context);
}

}  // namespace lacuna
