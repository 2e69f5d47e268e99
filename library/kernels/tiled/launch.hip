#include "kernels/shared/dispatch.hpp"
#include "kernels/tiled/launch.hpp"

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

// The view has a row for each of M or N, and a column for each of K.
Source source_of(const View& view, int64_t rows, int64_t k, bool along_k, bool padded) {
  const View lines = along_k ? view : transposed(view);
  const int bytes = size_of(view.type);
  return {.data = lines.data,
          .batch_stride = lines.batch_stride * bytes,
          .line_stride = lines.row_stride * bytes,
          .element_stride = lines.col_stride * bytes,
          .wide = has_aligned_lines(lines, along_k ? k : rows, arch::wide_alignment),
          .crosswise = by_columns(lines),
          .conjugate = view.conjugate,
          .padded = padded};
}

}  // namespace

void launch_tiled(const WalkedProduct& product, const Choice& choice, const LaunchContext& context) {
  const KernelSpec& spec = catalog[choice.kernel];
  const Padding& padded = product.a.padded;
  const Source a = source_of(product.a.values, product.m, product.a.k, spec.a_along_k, padded.values);
  const Source positions = source_of(product.a.positions, product.m, product.k, true, padded.positions);
  const Source b = source_of(transposed(product.b), product.n, product.k, spec.b_along_k, padded.b);
  const bool has_wide_rest = is_full_precision(spec.operands) || (a.wide && b.wide);
  const TiledArguments arguments{.schedule = schedule_of(product, choice, context.device),
                                 .m = product.m,
                                 .n = product.n,
                                 .k = product.k,
                                 .values = a,
                                 .positions = positions,
                                 .b = b,
                                 .is_wide = has_wide_rest && (positions.wide || spec.route != LACUNA_ROUTE_2_4),
                                 .a_type = product.a.values.type,
                                 .b_type = product.b.type,
                                 .prefetch = prefetch_of(product, choice, context.device),
                                 .output = output_of(product, context.workspace, arch::wide_alignment),
                                 .slots = product.a.slots};
  table_by_kernel<TiledGroup>[choice.kernel](arguments, choice.kernel, context);
}

}  // namespace lacuna
