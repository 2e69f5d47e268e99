#include "kernels/shared/dispatch.hpp"
#include "kernels/tiled/launch.hpp"
#include "select/occupancy.hpp"

namespace lacuna {
namespace {

struct TiledGroup {
  template <size_t Index>
  static constexpr TiledLaunch* of() {
    constexpr KernelSpec spec = catalog[Index];
    if constexpr (arch::is_of_this_vendor(spec.chip) && spec.family <= Family::async) {
      return &launch_tiled_group<spec.family, spec.route, spec.operands, spec.b_along_k>;
    } else {
      return nullptr;
    }
  }
};

}  // namespace

Schedule schedule_of(int64_t m, int64_t n, int64_t k, int64_t batch, const Choice& choice, const DeviceTraits& device) {
  const KernelSpec& spec = catalog[choice.kernel];
  const Extents tile = spec.cluster_tile();
  const int64_t tile_rows = ceil_div<int64_t>(m, tile.m);
  const int64_t units = std::max<int64_t>(ceil_div<int64_t>(k, spec.split_unit()), 1);
  return {tile_rows, ceil_div<int64_t>(n, tile.n), batch, units, choice.splits, band_rows(tile_rows, k, spec, device)};
}

Source source_of(const View& view, int64_t rows, int64_t k, bool along_k) {
  const View lines = along_k ? view : transposed(view);
  const int bytes = size_of(view.type);
  return {.data = lines.data,
          .batch_stride = lines.batch_stride * bytes,
          .line_stride = lines.row_stride * bytes,
          .element_stride = lines.col_stride * bytes,
          .wide = has_aligned_lines(lines, along_k ? k : rows, arch::wide_alignment),
          .crosswise = by_columns(lines),
          .conjugate = view.conjugate};
}

arch::LaunchOptions launch_options(const KernelSpec& spec, const DeviceTraits& device) {
  return {starts_early(device), spec.multicast == Multicast::none ? 1U : 2U};
}

void launch_tiled(const TiledArguments& arguments, int kernel, const LaunchContext& context) {
  table_by_kernel<TiledGroup>[kernel](arguments, kernel, context);
}

}  // namespace lacuna
