#include "kernels/shape.hpp"

#include <algorithm>
#include <utility>

#include "common/layout.hpp"

namespace lacuna {
namespace {

// Whether the copy engines take the view's rows: aligned, apart from each other, and with strides of under 40 bits.
bool suits_copy_engines(const View& view, int64_t rows, int64_t cols) {
  return has_aligned_lines(view, cols, 16) && (view.row_stride != 0 || rows == 1) &&
         (view.row_stride | view.batch_stride) < int64_t{1} << 38;
}

bool suits_copy_engines_either_way(const View& view, int64_t rows, int64_t cols) {
  return by_columns(view) ? suits_copy_engines(transposed(view), cols, rows) : suits_copy_engines(view, rows, cols);
}

bool is_on_cache_lines(const View& view) {
  return (by_columns(view) ? view.col_stride : view.row_stride) * size_of(view.type) % 128 == 0;
}

// The view has a row for each of M or N, and a column for each of K or fewer.
bool has_short_strips(const View& view, int64_t k) {
  return (1.0 * tallest_tile * view.row_stride + (k + 1.0 * tallest_tile) * view.col_stride) * size_of(view.type) <
         0x1p31;
}

bool takes_an_exponential(lacuna_activation activation) {
  return activation == LACUNA_ACTIVATION_GELU_TANH || activation == LACUNA_ACTIVATION_GELU_ERF ||
         activation == LACUNA_ACTIVATION_SILU || activation == LACUNA_ACTIVATION_SIGMOID ||
         activation == LACUNA_ACTIVATION_TANH;
}

// The factors and the bias must not vary along the kernel's rows, whose stride in a view this is.
bool runs_in_registers(const Shape& shape, const Epilogue& epilogue, int64_t View::* along_row) {
  if (epilogue.c.data != nullptr || epilogue.device_alpha.data != nullptr || epilogue.device_beta.data != nullptr ||
      epilogue.scale_d.data != nullptr || epilogue.residual.data != nullptr) {
    return false;
  }
  const lacuna_activation activation = epilogue.activation;
  if (shape.d_type == LACUNA_I32) {
    return epilogue.alpha == 1 && activation == LACUNA_ACTIVATION_NONE && epilogue.row_scale.data == nullptr &&
           epilogue.col_scale.data == nullptr && epilogue.bias.data == nullptr;
  }
  const bool takes_activation = activation == LACUNA_ACTIVATION_NONE || activation == LACUNA_ACTIVATION_RELU ||
                                (activation == LACUNA_ACTIVATION_GELU_TANH && shape.d_aligned);
  const bool takes_type = size_of(shape.d_type) == 2 && (size_of(shape.b_type) == 1 || shape.b_type == shape.d_type);
  return takes_activation && takes_type &&
         (epilogue.row_scale.*along_row | epilogue.col_scale.*along_row | epilogue.bias.*along_row) == 0;
}

void describe(const Structured& a, const AnyProduct& /*product*/, Shape& shape) {
  // The two arrays are fetched with one batch index, so both are broadcast or neither.
  const bool batches_agree = (a.values_batch_stride == 0) == (a.positions_batch_stride == 0);
  shape.values_aligned = batches_agree && suits_copy_engines(values_of(a), shape.m, shape.k);
  shape.positions_aligned = batches_agree && suits_copy_engines(positions_of(a), shape.m, shape.k);
  shape.has_short_strips &= has_short_strips(values_of(a), shape.k) && has_short_strips(positions_of(a), shape.k);
}

void describe(const View& a, const AnyProduct& product, Shape& shape) {
  shape.a_along_k = !by_columns(a);
  shape.values_aligned = suits_copy_engines_either_way(a, shape.m, shape.k);
  shape.has_short_strips &= has_short_strips(a, shape.k);
  shape.register_epilogue_if_swapped = runs_in_registers(shape, product.epilogue, &View::row_stride);
}

int64_t entries_of_item(const Csr& a, int64_t batch) { return a.is_stacked() ? ceil_div(a.entries, batch) : a.entries; }

bool is_bare(AnyProduct product) {
  const auto has_aligned_rows = [&](const View& view) {
    return has_aligned_lines(view, product.n, 16) && view.row_stride >= 0 && view.row_stride < 1 << 28;
  };
  const auto is_absent = [&](const View* view) { return view == &product.d || view->data == nullptr; };
  return has_aligned_rows(product.b) && has_aligned_rows(product.d) && product.d.type == product.b.type &&
         product.epilogue.activation == LACUNA_ACTIVATION_NONE && product.stored.k == 0 &&
         std::ranges::all_of(views_like_d(product), is_absent);
}

void describe(const Csr& a, const AnyProduct& product, Shape& shape) {
  if (shape.k > 0) shape.terms = entries_of_item(a, shape.batch);
  shape.heaviest_band = a.heaviest_band;
  shape.parcels = a.parcels.counts;
  shape.is_bare = shape.parcels.steps != 0 && is_bare(product);
}

void describe(const BlockedEll& a, const AnyProduct& /*product*/, Shape& shape) {
  if (shape.k > 0) shape.terms = shape.m * a.width * a.block_size;
  if (a.values.data != nullptr) shape.block_size = a.block_size;
  shape.values_aligned = suits_copy_engines(a.values, shape.m, a.width * a.block_size);
}

void describe(const Compact& a, const AnyProduct& product, Shape& shape) {
  shape.codes = a.codes;
  if (a.codes != LACUNA_CODES_NONE) shape.scale_bytes = size_of(a.scales.type);
  shape.group_bits = a.group_bits;
  if (a.is_bitmap) shape.register_epilogue_if_swapped = runs_in_registers(shape, product.epilogue, &View::row_stride);
  if (a.is_bitmap) shape.terms = a.offsets.batch_stride != 0 ? ceil_div(a.entries, shape.batch) : a.entries;
  shape.values_aligned = has_aligned_lines(a.values, shape.k, 16);
  shape.positions_aligned = has_aligned_lines(a.pattern, shape.k, 8) && is_aligned(a.pattern.data, 0, 0, 16);
}

void describe_call(const AnyProduct& product, Shape& shape) {
  const Call& call = product.call;
  shape.operation = call.operation;
  shape.reduce = call.reduce;
  shape.has_winners = call.winners.data != nullptr;
  if (call.operation != Operation::sample) return;
  shape.a_type = call.left.type;
  shape.left_along_k = !by_columns(call.left);
  shape.left_aligned = suits_copy_engines_either_way(call.left, shape.m, shape.k);
  // The pattern's own values do not matter, and it has its places whatever K is.
  shape.values_aligned = shape.positions_aligned = shape.left_aligned;
  shape.terms = shape.m * values_per_row(shape.n);
  if (const auto* csr = std::get_if<Csr>(&product.a)) shape.terms = entries_of_item(*csr, shape.batch);
  if (const auto* ell = std::get_if<BlockedEll>(&product.a)) {
    shape.terms = shape.m * ell->width * ell->block_size;
    shape.block_size = ell->block_size;
  }
}

}  // namespace

Shape shape_of(const AnyProduct& product, int64_t workspace_bytes) {
  const View& d = product.d;
  Shape shape{product.m,       product.n,          product.k,      product.batch,
              workspace_bytes, type_of(product.a), product.b.type, d.type};
  shape.route = route_of(product.a);
  shape.b_along_k = by_columns(product.b);
  shape.b_aligned = suits_copy_engines_either_way(product.b, product.k, product.n);
  shape.has_short_strips = has_short_strips(transposed(product.b), product.k);
  // A TMA store fills whole chunks, also past the end of a line.
  shape.d_aligned = (by_columns(d) ? shape.m : shape.n) % 8 == 0 && suits_copy_engines_either_way(d, shape.m, shape.n);
  shape.b_on_cache_lines = is_on_cache_lines(product.b);
  shape.d_on_cache_lines = is_on_cache_lines(d);
  shape.register_epilogue = runs_in_registers(shape, product.epilogue, &View::col_stride);
  shape.smooth_activation = takes_an_exponential(product.epilogue.activation);
  std::visit([&](const auto& a) { describe(a, product, shape); }, product.a);
  describe_call(product, shape);
  return shape;
}

Shape swapped(Shape shape) {
  std::swap(shape.m, shape.n);
  std::swap(shape.a_type, shape.b_type);
  std::swap(shape.a_along_k, shape.b_along_k);
  std::swap(shape.values_aligned, shape.b_aligned);
  std::swap(shape.register_epilogue, shape.register_epilogue_if_swapped);
  return shape;
}

Shape shape_of(const Matrix& matrix, const Packing& packing, int64_t n, int64_t workspace_bytes) {
  const auto [m, k, batch] = matrix.extents;
  Shape shape{m, n, k, batch, workspace_bytes, matrix.type, matrix.type};
  shape.d_type = size_of(matrix.type) == 1 ? LACUNA_F16 : matrix.type;
  shape.b_along_k = n == 1;
  shape.b_aligned = n == 1 || n * size_of(matrix.type) % 16 == 0;
  shape.d_aligned = (n == 1 ? m : n) % 8 == 0;
  shape.register_epilogue = shape.register_epilogue_if_swapped = size_of(shape.d_type) == 2;
  shape.route = packing.route;
  if (packing.route == LACUNA_ROUTE_CSR || packing.route == LACUNA_ROUTE_BITMAP) {
    shape.terms = ceil_div(packing.terms, batch);
    shape.heaviest_band = packing.heaviest_band;
  }
  if (packing.route == LACUNA_ROUTE_BLOCKED_ELL) {
    shape.terms = m * packing.width * packing.block_size;
    shape.block_size = packing.block_size;
  }
  return shape;
}

}  // namespace lacuna
