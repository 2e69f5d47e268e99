// Reduces a product to what the choice of its kernel depends on.
#include "common/layout.hpp"
#include "select/select.hpp"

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

template <class A>
Shape shape_but_a(const Product<A>& product, lacuna_route route, lacuna_type a_type, int64_t workspace_bytes) {
  Shape shape{product.m, product.n, product.k, product.batch, workspace_bytes, a_type, product.b.type, product.d.type};
  shape.route = route;
  shape.b_along_k = by_columns(product.b);
  shape.b_aligned = suits_copy_engines_either_way(product.b, product.k, product.n);
  shape.b_on_cache_lines = is_on_cache_lines(product.b);
  shape.d_on_cache_lines = is_on_cache_lines(product.d);
  const Ending ending = ending_of(product.d, product.m, product.n, product.b.type, product.epilogue);
  shape.d_aligned = ending.is_aligned;
  shape.light_epilogue = ending.is_light;
  const lacuna_activation activation = product.epilogue.activation;
  shape.smooth_activation = activation >= LACUNA_ACTIVATION_GELU_TANH && activation != LACUNA_ACTIVATION_ABS;
  return shape;
}

bool is_light(lacuna_type d, bool is_aligned, lacuna_type input, const Epilogue& epilogue) {
  if (epilogue.c.data != nullptr || epilogue.device_alpha.data != nullptr || epilogue.device_beta.data != nullptr ||
      epilogue.scale_d.data != nullptr) {
    return false;
  }
  if (d == LACUNA_I32) {
    return epilogue.alpha == 1 && epilogue.activation == LACUNA_ACTIVATION_NONE && epilogue.row_scale.data == nullptr &&
           epilogue.col_scale.data == nullptr && epilogue.bias.data == nullptr;
  }
  const bool has_light_activation = epilogue.activation == LACUNA_ACTIVATION_NONE ||
                                    epilogue.activation == LACUNA_ACTIVATION_RELU ||
                                    (epilogue.activation == LACUNA_ACTIVATION_GELU_TANH && is_aligned);
  const bool has_light_type = size_of(d) == 2 && (size_of(input) == 1 || input == d);
  return has_light_activation && has_light_type &&
         (epilogue.row_scale.col_stride | epilogue.col_scale.col_stride | epilogue.bias.col_stride) == 0;
}

}  // namespace

Ending ending_of(const View& d, int64_t m, int64_t n, lacuna_type input, const Epilogue& epilogue) {
  // A TMA store fills whole chunks, also past the end of a line.
  const bool is_aligned = (by_columns(d) ? m : n) % 8 == 0 && suits_copy_engines_either_way(d, m, n);
  return {is_aligned, is_light(d.type, is_aligned, input, epilogue)};
}

Shape shape_of(const StructuredProduct& product, int64_t workspace_bytes) {
  const Structured& a = product.a;
  Shape shape = shape_but_a(product, LACUNA_ROUTE_2_4, a.type, workspace_bytes);
  // The two arrays are fetched with one batch index, so both are broadcast or neither.
  const bool batches_agree = (a.values_batch_stride == 0) == (a.positions_batch_stride == 0);
  shape.values_aligned = batches_agree && suits_copy_engines(values_of(a), product.m, product.k);
  shape.positions_aligned = batches_agree && suits_copy_engines(positions_of(a), product.m, product.k);
  return shape;
}

Shape shape_of(const DenseProduct& product, int64_t workspace_bytes) {
  Shape shape = shape_but_a(product, LACUNA_ROUTE_DENSE, product.a.type, workspace_bytes);
  shape.a_along_k = !by_columns(product.a);
  shape.values_aligned = suits_copy_engines_either_way(product.a, product.m, product.k);
  shape.light_if_swapped = is_light(product.d.type, shape.d_aligned, product.b.type, swapped(product).epilogue);
  return shape;
}

Shape shape_of(const CsrProduct& product, int64_t workspace_bytes) {
  const Csr& a = product.a;
  Shape shape = shape_but_a(product, LACUNA_ROUTE_CSR, a.values.type, workspace_bytes);
  if (product.k > 0) shape.terms = a.is_stacked() ? ceil_div(a.entries, product.batch) : a.entries;
  shape.heaviest_band = a.heaviest_band;
  return shape;
}

Shape shape_of(const BlockedEllProduct& product, int64_t workspace_bytes) {
  const BlockedEll& a = product.a;
  Shape shape = shape_but_a(product, LACUNA_ROUTE_BLOCKED_ELL, a.values.type, workspace_bytes);
  if (product.k > 0) shape.terms = product.m * a.width * a.block_size;
  if (a.values.data != nullptr) shape.block_size = a.block_size;
  shape.values_aligned = suits_copy_engines(a.values, product.m, a.width * a.block_size);
  return shape;
}

Shape shape_of(const Matrix& matrix, const Packing& packing, int64_t n, int64_t workspace_bytes) {
  const auto [m, k, batch] = matrix.extents;
  Shape shape{m, n, k, batch, workspace_bytes, matrix.type, matrix.type};
  shape.d_type = size_of(matrix.type) == 1 ? LACUNA_F16 : matrix.type;
  shape.b_along_k = n == 1;
  shape.b_aligned = n == 1 || n * size_of(matrix.type) % 16 == 0;
  shape.d_aligned = (n == 1 ? m : n) % 8 == 0;
  shape.light_epilogue = shape.light_if_swapped = size_of(shape.d_type) == 2;
  shape.route = packing.route;
  if (packing.route == LACUNA_ROUTE_CSR) {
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
