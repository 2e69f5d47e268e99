#pragma once

#include "kernels/shared/epilogue.hpp"

namespace lacuna {

// Folds an epilogue whose factors and bias go by the rows of A into one of each. row(i) names so many rows, and may lie
// past the edge.
template <int Count, class Row>
LACUNA_DEVICE void read_row_terms(const Output& output, int item, Row row, float (&factor)[Count],
                                  float (&bias)[Count]) {
  LACUNA_UNROLL
  for (int i = 0; i < Count; ++i) {
    factor[i] = output.alpha;
    bias[i] = 0;
  }
  const int last = static_cast<int>(output.transposed ? output.line_length : output.lines) - 1;
  LACUNA_ROLLED
  for (int s = 0; s < output.steps; ++s) {
    const Step& step = output.step[s];
    if (step.role == Step::Role::activation) continue;
    float terms[Count] = {};
    // Only one of the two strides is not 0.
    const int64_t stride = step.view.row_stride + step.view.col_stride;
    read_elements(step.view, terms,
                  [&](int i) { return item * step.view.batch_stride + std::min<int>(row(i), last) * stride; });
    LACUNA_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (step.role == Step::Role::bias) {
        bias[i] = terms[i];
      } else {
        factor[i] *= terms[i];
      }
    }
  }
}

}  // namespace lacuna
