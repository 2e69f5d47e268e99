#include "kernels/estimate/occupancy.hpp"
#include "kernels/operands/tiled_product.hpp"

namespace lacuna {
namespace {

TiledA tiles_of(const View& a, int64_t k, const Launch& /*launch*/) { return {a, k}; }
TiledA tiles_of(const Structured& a, int64_t k, const Launch& /*launch*/) { return {values_of(a), k, positions_of(a)}; }

TiledA tiles_of(const BlockedEll& a, int64_t k, const Launch& launch) {
  const Slots slots{.indices = a.indices,
                    .block_size = Divisor(a.block_size),
                    .tiles_per_block = Divisor(a.block_size / launch.spec.tiling.tile.m),
                    .width = a.width,
                    .block_cols = static_cast<uint64_t>(ceil_div(k, a.block_size)),
                    .bad_row = launch.bad_row};
  return {a.values, a.width * a.block_size, {}, slots};
}

TiledA tiles_of(const Compact& a, int64_t k, const Launch& /*launch*/) {
  return {.values = a.values, .k = k, .positions = a.pattern, .groups = group_arrays_of(a)};
}

template <class Other>
TiledA tiles_of(const Other& a, int64_t /*k*/, const Launch& /*launch*/) {
  fail(LACUNA_INTERNAL_ERROR, "this ", format_of(route_of(a)).name, " matrix has no tiles");
}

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

TiledProduct tiled_product_of(const AnyProduct& product, const Launch& launch) {
  TiledProduct tiled =
      with_a(product, std::visit([&](const auto& a) { return tiles_of(a, product.k, launch); }, product.a));
  if (launch.spec.expands_2_4() && tiled.stored.k == 0) tiled.stored = stored_entries(product.a, product);
  return tiled;
}

Schedule schedule_of(const TiledProduct& product, const Launch& launch) {
  const KernelSpec& spec = launch.spec;
  const Extents tile = spec.cluster_tile();
  const int64_t tile_rows = ceil_div<int64_t>(product.m, tile.m);
  const int64_t units = std::max<int64_t>(ceil_div<int64_t>(product.a.k, spec.split_unit), 1);
  return {tile_rows,     ceil_div<int64_t>(product.n, tile.n),
          product.batch, units,
          launch.splits, band_rows(tile_rows, product.a.k, spec, launch.device)};
}

StagedArguments staged_arguments(const TiledProduct& product, const Launch& launch) {
  const KernelSpec& spec = launch.spec;
  const Padding& padded = product.a.padded;
  const Source a = source_of(product.a.values, product.m, product.a.k, spec.a_along_k, padded.values);
  const Source positions = source_of(product.a.positions, product.m, product.k, true, padded.positions);
  const Source b = source_of(transposed(product.b), product.n, product.k, spec.b_along_k, padded.b);
  const bool has_wide_rest = is_full_precision(spec.operands) || (a.wide && b.wide);
  return {{schedule_of(product, launch), product.m, product.n, product.k, a, positions, b},
          has_wide_rest && (positions.wide || spec.row().position_bits == 0),
          product.a.values.type,
          product.b.type,
          output_of(product, launch.workspace, arch::wide_alignment),
          product.a.slots};
}

}  // namespace lacuna
