// A call after the API has checked and normalised it. Back ends trust these extents and pointers.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>

#include "arch/attributes.hpp"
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

LACUNA_HOST_DEVICE constexpr int size_of(lacuna_type type) {
  switch (type) {
    case LACUNA_F16:
    case LACUNA_BF16:
      return 2;
    case LACUNA_F32:
    case LACUNA_I32:
      return 4;
    case LACUNA_F64:
    case LACUNA_COMPLEX_F32:
      return 8;
    case LACUNA_COMPLEX_F64:
      return 16;
    default:
      return 1;
  }
}

LACUNA_HOST_DEVICE constexpr bool is_fp8(lacuna_type type) {
  return type >= LACUNA_F8_E4M3 && type <= LACUNA_F8_E5M2_FNUZ;
}

LACUNA_HOST_DEVICE constexpr bool is_complex(lacuna_type type) {
  return type == LACUNA_COMPLEX_F32 || type == LACUNA_COMPLEX_F64;
}

// The arrays of a 2:4 matrix. A batch that is broadcast has batch strides of 0.
struct Structured {
  std::byte* values = nullptr;
  uint8_t* positions = nullptr;
  lacuna_type type = LACUNA_F16;
  int64_t values_row_stride = 0;
  int64_t values_batch_stride = 0;
  int64_t positions_row_stride = 0;
  int64_t positions_batch_stride = 0;
};

LACUNA_HOST_DEVICE constexpr int64_t values_per_row(int64_t cols) { return 2 * ceil_div<int64_t>(cols, 4); }
LACUNA_HOST_DEVICE constexpr int64_t position_bytes_per_row(int64_t cols) { return ceil_div<int64_t>(cols, 8); }
// Of the k that a main loop walks.
constexpr int64_t stored_per_row(lacuna_route route, int64_t k) {
  return route == LACUNA_ROUTE_2_4 ? values_per_row(k) : k;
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
  lacuna_activation activation = LACUNA_ACTIVATION_NONE;
  double p = 1;
  double q = 1;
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
};

using StructuredProduct = Product<Structured>;
using DenseProduct = Product<View>;

}  // namespace lacuna
