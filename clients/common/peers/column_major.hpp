// Views in the terms of a column-major BLAS.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <limits>
#include <vector>

#include "common/peers/libraries.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients::peers {

// A single row or column has a stride of 1 both ways, and then only one reading gives a legal leading dimension.
inline bool is_column_major(const lacuna_dense& view) { return view.row_stride == 1 && view.col_stride >= view.rows; }
inline bool is_row_major(const lacuna_dense& view) { return view.col_stride == 1 && view.row_stride >= view.cols; }

inline int narrowed(int64_t size) {
  if (size > std::numeric_limits<int>::max()) throw Refusal("a size does not fit 32 bits");
  return static_cast<int>(size);
}

struct BlasMatrix {
  explicit BlasMatrix(const lacuna_dense& view)
      : data(view.data),
        type(view.type),
        transposed(!is_column_major(view)),
        conjugated(view.conjugate != 0 && is_complex_type(view.type)),
        stored_rows(narrowed(transposed ? view.cols : view.rows)),
        stored_cols(narrowed(transposed ? view.rows : view.cols)),
        ld(narrowed(transposed ? view.row_stride : view.col_stride)),
        batch_stride(view.batch_count > 1 ? view.batch_stride : 0) {
    if (conjugated && !transposed) throw Refusal("BLAS conjugates only what it transposes");
  }

  void* data;
  lacuna_type type;
  bool transposed;
  bool conjugated;
  int stored_rows;
  int stored_cols;
  int ld;
  int64_t batch_stride;
};

struct BlasGemm {
  BlasMatrix a;
  BlasMatrix b;
  BlasMatrix d;  // never transposed
  int m;
  int n;
  int k;
  int batch;
};

inline PeerOperands transposed(const PeerOperands& operands) {
  return {.a = lacuna_transposed(operands.b), .b = lacuna_transposed(operands.a), .d = lacuna_transposed(operands.d)};
}

// A row-major D is the column-major product of the transposes, in the other order.
inline BlasGemm as_column_major(const PeerOperands& operands) {
  const auto [a, b, d] = is_column_major(operands.d) ? operands : transposed(operands);
  return {.a = BlasMatrix(a),
          .b = BlasMatrix(b),
          .d = BlasMatrix(d),
          .m = narrowed(d.rows),
          .n = narrowed(d.cols),
          .k = narrowed(a.cols),
          .batch = narrowed(d.batch_count)};
}

// y = matrix * x.
struct BlasGemv {
  BlasMatrix matrix;
  const float* x;
  int x_step;
  float* y;
  int y_step;
};

// A single product in f32 with one row or column has a routine of its own.
inline bool is_sgemv(const PeerOperands& operands) {
  return operands.a.type == LACUNA_F32 && operands.d.batch_count == 1 && (operands.d.rows == 1 || operands.d.cols == 1);
}

inline BlasGemv as_sgemv(const PeerOperands& operands) {
  const auto [a, b, d] = operands.d.cols == 1 ? operands : transposed(operands);
  return {BlasMatrix(a), static_cast<const float*>(b.data), narrowed(b.row_stride), static_cast<float*>(d.data),
          narrowed(d.row_stride)};
}

// Adds a launch of sgemv where it applies. The routine gets the matrix, and then the arguments that follow the
// transposition in cuBLAS and in rocBLAS.
template <class Routine>
void add_sgemv(std::vector<Launch>& launches, const PeerProduct& product, const Scalars& scalars, Routine routine) {
  if (!is_sgemv(product.copies.front())) return;
  launches.emplace_back([&product, scalars, routine](size_t copy) {
    const auto [a, x, x_step, y, y_step] = as_sgemv(product.copies[copy]);
    routine(a, a.stored_rows, a.stored_cols, static_cast<const float*>(scalars.alpha()),
            static_cast<const float*>(a.data), a.ld, x, x_step, static_cast<const float*>(scalars.beta()), y, y_step);
  });
}

}  // namespace lacuna::clients::peers
