// A call after the API has checked and normalised it. Back ends trust these extents and pointers.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>

#include "common/host_device.hpp"
#include "common/sparse_rows.hpp"

namespace lacuna {

template <class T>
LACUNA_HOST_DEVICE constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
LACUNA_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

LACUNA_HOST_DEVICE constexpr int bits_of(lacuna_type type) {
  switch (type) {
    case LACUNA_F16:
    case LACUNA_BF16:
      return 16;
    case LACUNA_F32:
    case LACUNA_I32:
      return 32;
    case LACUNA_F64:
    case LACUNA_COMPLEX_F32:
      return 64;
    case LACUNA_COMPLEX_F64:
      return 128;
    default:
      return 8;
  }
}

LACUNA_HOST_DEVICE constexpr int code_bits(lacuna_codes codes, lacuna_type type) {
  if (codes == LACUNA_CODES_NONE) return bits_of(type);
  return codes == LACUNA_CODES_I4 ? 4 : 8;
}

// In bytes, for the elements of a view.
LACUNA_HOST_DEVICE constexpr int size_of(lacuna_type type) { return bits_of(type) / 8; }

LACUNA_HOST_DEVICE constexpr bool is_fp8(lacuna_type type) {
  return type == LACUNA_F8_E4M3 || type == LACUNA_F8_E5M2 || type == LACUNA_F8_E4M3_FNUZ || type == LACUNA_F8_E5M2_FNUZ;
}

LACUNA_HOST_DEVICE constexpr bool is_complex(lacuna_type type) {
  return type == LACUNA_COMPLEX_F32 || type == LACUNA_COMPLEX_F64;
}

// Every view is indexed as D is. The product's factor is alpha times device_alpha, so alpha is 1 beside a device_alpha
// until a sparse matrix's exponent is folded into it. c is absent if beta is 0 and there is no device_beta.
struct Epilogue {
  double alpha = 1;
  double alpha_imag = 0;
  double beta = 0;
  double beta_imag = 0;
  View c;
  View device_alpha;
  View device_beta;
  View row_scale;
  View col_scale;
  View bias;
  View scale_d;
  View residual;
  lacuna_activation activation = LACUNA_ACTIVATION_NONE;
  double p = 1;
  double q = 1;
};

enum class Operation : uint8_t { multiply, multiply_groups, reduce, sample };

// What the calls other than lacuna_spmm and lacuna_gemm add to a product.
struct Call {
  Operation operation = Operation::multiply;
  // Each batch item takes the columns from the last one's end to its own. B and D have a batch stride of 0.
  Indices group_ends = {};
  lacuna_reduce reduce = LACUNA_REDUCE_SUM;
  Indices winners = {};
  int64_t winners_row_stride = 0;
  int64_t winners_col_stride = 0;
  // In SDDMM this is the m x k factor. The product's A is then the m x n pattern, and D lies as its values do.
  View left = {};
};

// m, n and batch are positive. k is 0 if alpha is, and then A and B may be null.
template <class A>
struct Product {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batch = 0;
  A a;
  View b;
  View d;
  Epilogue epilogue;
  StoredEntries stored = {};
  Call call = {};
};

// The same product, with A in another form.
template <class A, class Other>
Product<A> with_a(const Product<Other>& product, const A& a) {
  return {product.m, product.n, product.k,        product.batch,  a,
          product.b, product.d, product.epilogue, product.stored, product.call};
}

using DenseProduct = Product<View>;

}  // namespace lacuna
