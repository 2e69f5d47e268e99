// D and the epilogue as kernels take them.
#pragma once

#include "common/error.hpp"
#include "common/layout.hpp"
#include "common/problem.hpp"

namespace lacuna {

// The epilogue is a short list of steps, so that a kernel holds the code for reading a view only once.
struct Step {
  enum class Role : uint8_t { alpha, factor, beta, c, bias, activation };

  View view;
  Role role = Role::factor;
};

// Kernels store along lines. If D's columns are its lines, every view here is transposed.
struct Output {
  View d;
  int64_t lines = 0;
  int64_t line_length = 0;
  bool transposed = false;
  bool wide = false;
  bool recomputes = false;  // from `stored`, the sums that are not finite
  int per_store = 1;        // elements in one store of a lane: 1 unless D is wide
  int steps = 0;
  float alpha = 1;
  float beta = 0;
  float p = 1;
  float q = 1;
  lacuna_activation activation = LACUNA_ACTIVATION_NONE;
  std::byte* workspace = nullptr;
  double exact_alpha = 1;  // for the results that float cannot hold
  double exact_beta = 0;
  double exact_p = 1;
  double exact_q = 1;
  Step step[9];
  double alpha_imag = 0;
  double beta_imag = 0;
  StoredEntries stored;
};

// alignment is what the device asks of a wide access, in bytes.
template <class A>
Output output_of(const Product<A>& product, std::byte* workspace, int alignment, bool may_transpose = true) {
  const Epilogue& epilogue = product.epilogue;
  Output output;
  output.transposed = may_transpose && by_columns(product.d);
  const auto along_lines = [&](const View& view) { return output.transposed ? transposed(view) : view; };
  output.d = along_lines(product.d);
  output.lines = output.transposed ? product.n : product.m;
  output.line_length = output.transposed ? product.m : product.n;
  output.wide = size_of(output.d.type) <= 4 && has_aligned_lines(output.d, output.line_length, alignment);
  if (output.wide) output.per_store = size_of(output.d.type) == 4 ? 4 : 8;
  output.alpha = static_cast<float>(output.exact_alpha = epilogue.alpha);
  output.beta = static_cast<float>(output.exact_beta = epilogue.beta);
  output.p = static_cast<float>(output.exact_p = epilogue.p);
  output.q = static_cast<float>(output.exact_q = epilogue.q);
  output.alpha_imag = epilogue.alpha_imag;
  output.beta_imag = epilogue.beta_imag;
  output.activation = epilogue.activation;
  output.workspace = workspace;
  output.recomputes = product.stored.k > 0;
  output.stored = product.stored;

  const auto add = [&](Step::Role role, const View& view) {
    if (view.data != nullptr) output.step[output.steps++] = {along_lines(view), role};
  };
  add(Step::Role::factor, epilogue.row_scale);
  add(Step::Role::factor, epilogue.col_scale);
  add(Step::Role::alpha, epilogue.device_alpha);
  add(Step::Role::beta, epilogue.device_beta);
  add(Step::Role::c, epilogue.c);
  add(Step::Role::bias, epilogue.bias);
  if (epilogue.activation != LACUNA_ACTIVATION_NONE) output.step[output.steps++].role = Step::Role::activation;
  add(Step::Role::factor, epilogue.scale_d);
  add(Step::Role::bias, epilogue.residual);
  return output;
}

}  // namespace lacuna
