// How a view lies in memory, as far as wide accesses care.
#pragma once

#include <array>
#include <cstdint>

#include "common/problem.hpp"

namespace lacuna {

// Whether the view's columns are the lines that it is best walked along. An axis of extent 1 has stride 0.
inline bool by_columns(const View& view) {
  if (view.row_stride == 1 || view.col_stride == 1) return view.col_stride != 1;
  if (view.row_stride == 0 || view.col_stride == 0) return view.row_stride == 0;
  return view.row_stride < view.col_stride;
}

inline bool is_aligned(const void* data, int64_t line_bytes, int64_t batch_bytes, int alignment) {
  return (reinterpret_cast<uintptr_t>(data) | line_bytes | batch_bytes) % alignment == 0;
}

// Whether the view's rows, of this length, are contiguous and all start on a multiple of alignment.
inline bool has_aligned_lines(const View& view, int64_t length, int alignment) {
  const int bytes = size_of(view.type);
  return (view.col_stride == 1 || length == 1) &&
         is_aligned(view.data, view.row_stride * bytes, view.batch_stride * bytes, alignment);
}

// The stride that Lacuna gives lines of its own: a multiple of 16, and of as much of a cache line as costs a quarter
// more at most. A tile's piece of a line then spans fewer cache lines.
inline int64_t padded_line_bytes(int64_t bytes) {
  int64_t alignment = 128;
  while (alignment > 16 && round_up(bytes, alignment) > bytes + bytes / 4) alignment /= 2;
  return round_up(bytes, alignment);
}

LACUNA_HOST_DEVICE View transposed(View view) {
  const int64_t row_stride = view.row_stride;
  view.row_stride = view.col_stride;
  view.col_stride = row_stride;
  return view;
}

// Every view that is indexed as D is.
template <class A>
std::array<View*, 9> views_like_d(Product<A>& product) {
  Epilogue& e = product.epilogue;
  return {&product.d,   &e.c,    &e.device_alpha, &e.device_beta, &e.row_scale,
          &e.col_scale, &e.bias, &e.scale_d,      &e.residual};
}

// Makes a view begin at one of its elements. One that is absent stays so.
inline void begin_at(View& view, int64_t item, int64_t row, int64_t col) {
  if (view.data != nullptr) view.data += view.index(item, row, col) * size_of(view.type);
}

// The transposed product, where A and B change places.
inline DenseProduct swapped(const DenseProduct& product) {
  DenseProduct other{
      product.n, product.m,        product.k,     product.batch, transposed(product.b), transposed(product.a),
      product.d, product.epilogue, product.stored};
  other.stored.swapped = true;
  for (View* view : views_like_d(other)) *view = transposed(*view);
  return other;
}

}  // namespace lacuna
