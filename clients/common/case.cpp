#include "common/case.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "common/numbers.hpp"

namespace lacuna::clients {
namespace {

struct Storage {
  bool transposed;
  int64_t ld;
  std::optional<int64_t> batch_stride;
};

lacuna_dense layout(const Case& product, lacuna_type type, int64_t rows, int64_t cols, const Storage& storage) {
  const bool by_rows = (product.order == Order::row_major) != storage.transposed;
  const int64_t ld = storage.ld != 0 ? storage.ld : std::max<int64_t>(by_rows ? cols : rows, 1);
  const int64_t batch_stride = storage.batch_stride.value_or(ld * (by_rows ? rows : cols));
  const lacuna_dense matrix =
      by_rows ? lacuna_row_major(nullptr, type, rows, cols, ld) : lacuna_col_major(nullptr, type, rows, cols, ld);
  return lacuna_batched(matrix, product.batch, batch_stride);
}

// An input that is broadcast is set up, pruned and compressed once.
lacuna_dense as_input(lacuna_dense view) {
  if (view.batch_stride == 0) view.batch_count = std::min<int64_t>(view.batch_count, 1);
  return view;
}

}  // namespace

lacuna_dense layout_of_a(const Case& product) {
  return as_input(
      layout(product, product.a_type, product.m, product.k, {product.trans_a, product.lda, product.stride_a}));
}

lacuna_dense layout_of_b(const Case& product) {
  return as_input(
      layout(product, product.b_type, product.k, product.n, {product.trans_b, product.ldb, product.stride_b}));
}

lacuna_dense layout_of_d(const Case& product) {
  return layout(product, product.d_type, product.m, product.n, {false, product.ldd, product.stride_d});
}

double unsaturating_alpha(const Case& product) {
  const double largest_term = product.a_type == LACUNA_I8 ? 128 * 128 : 1;
  // The sum of k such terms deviates by a third of the root of k, so this is six deviations.
  const double large_sum = 2 * largest_term * std::sqrt(static_cast<double>(product.k));
  const double limit = largest_finite(product.d_type);
  return large_sum <= limit ? 1 : std::exp2(std::floor(std::log2(limit / large_sum)));
}

const char* format_name(Format format) {
  switch (format) {
    case Format::structured:
      return "2:4";
    case Format::csr:
      return "csr";
    case Format::blocked_ell:
      return "blocked-ell";
    default:
      return "dense";
  }
}

std::string describe(const Case& product) {
  std::ostringstream text;
  text << product.m << 'x' << product.n << 'x' << product.k << ' ' << (product.trans_a ? 'T' : 'N')
       << (product.trans_b ? 'T' : 'N') << (product.order == Order::row_major ? " row-major " : " column-major ")
       << lacuna_type_name(product.a_type) << '*' << lacuna_type_name(product.b_type) << "->"
       << lacuna_type_name(product.d_type);
  if (product.format != Format::structured) text << ", " << format_name(product.format);
  if (product.lda != 0) text << ", lda " << product.lda;
  if (product.ldb != 0) text << ", ldb " << product.ldb;
  if (product.ldd != 0) text << ", ldd " << product.ldd;
  if (product.batch != 1) text << ", batch " << product.batch;
  if (product.misalignment != 0) text << ", misaligned by " << product.misalignment;
  if (product.alpha != 1) text << ", alpha " << product.alpha;
  if (product.beta != 0) text << ", beta " << product.beta;
  if (product.bias != Bias::none) text << (product.bias == Bias::per_row ? ", row bias" : ", column bias");
  if (product.row_scale) text << ", row_scale";
  if (product.col_scale) text << ", col_scale";
  if (product.scale_d) text << ", scale_d";
  if (product.activation != LACUNA_ACTIVATION_NONE) text << ", activation " << product.activation;
  if (product.data == Data::small_integers) text << ", small integers";
  return text.str();
}

}  // namespace lacuna::clients
