// Reduces a product to what the choice of its kernel depends on.
#include "common/layout.hpp"
#include "select/select.hpp"

namespace lacuna {
namespace {

// Whether the copy engines take these lines: aligned, apart from each other, and within their 32-bit coordinates and
// 40-bit strides.
bool suits_copy_engines(const View& view, int64_t lines, int64_t length, int64_t batch) {
  return has_aligned_lines(view, length, 16) && (view.row_stride != 0 || lines == 1) &&
         (lines | length | batch) < int64_t{1} << 30 && (view.row_stride | view.batch_stride) < int64_t{1} << 38;
}

bool has_aligned_arrays(const StructuredProduct& product) {
  const Structured& a = product.a;
  return (a.values_batch_stride == 0) == (a.positions_batch_stride == 0) &&
         suits_copy_engines(values_of(a), product.m, product.k, product.batch) &&
         suits_copy_engines(positions_of(a), product.m, product.k, product.batch);
}

}  // namespace

bool has_light_epilogue(const StructuredProduct& product) {
  const Epilogue& epilogue = product.epilogue;
  const bool has_light_activation = epilogue.activation == LACUNA_ACTIVATION_NONE ||
                                    epilogue.activation == LACUNA_ACTIVATION_RELU ||
                                    epilogue.activation == LACUNA_ACTIVATION_GELU_TANH;
  const bool has_light_type =
      size_of(product.d.type) == 2 && (size_of(product.b.type) == 1 || product.b.type == product.d.type);
  // A TMA store fills whole chunks, also past the end of a line.
  const bool has_whole_chunks = (by_columns(product.d) ? product.m : product.n) % 8 == 0;
  return has_light_activation && has_whole_chunks && has_light_type && epilogue.c.data == nullptr &&
         epilogue.device_alpha.data == nullptr && epilogue.device_beta.data == nullptr &&
         epilogue.scale_d.data == nullptr && epilogue.col_scale.col_stride == 0 && epilogue.bias.col_stride == 0 &&
         (by_columns(product.d) ? suits_copy_engines(transposed(product.d), product.n, product.m, product.batch)
                                : suits_copy_engines(product.d, product.m, product.n, product.batch));
}

Shape shape_of(const StructuredProduct& product, int64_t workspace_bytes) {
  Shape shape{product.m,       product.n,      product.k,      product.batch,
              workspace_bytes, product.a.type, product.b.type, product.d.type};
  shape.b_along_k = by_columns(product.b);
  shape.aligned = product.k > 0 && has_aligned_arrays(product) &&
                  (shape.b_along_k ? suits_copy_engines(transposed(product.b), product.n, product.k, product.batch)
                                   : suits_copy_engines(product.b, product.k, product.n, product.batch));
  shape.light_epilogue = has_light_epilogue(product);
  const lacuna_activation activation = product.epilogue.activation;
  shape.smooth_activation = activation >= LACUNA_ACTIVATION_GELU_TANH && activation != LACUNA_ACTIVATION_ABS;
  return shape;
}

}  // namespace lacuna
