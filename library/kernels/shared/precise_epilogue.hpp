// The epilogue of f64 and the complex types, an element at a time: their products take far longer than it does.
#pragma once

#include "common/complex.hpp"
#include "kernels/shared/epilogue.hpp"

namespace lacuna {

template <class T>
LACUNA_DEVICE T read_number(const View& view, int64_t index) {
  if constexpr (is_complex_number<T>) {
    if (view.type == LACUNA_COMPLEX_F32) {
      const auto value = element<Complex<float>>(view, index);
      return conjugated_if(view.conjugate, number_of<T>(value.real, value.imag));
    }
    if (view.type == LACUNA_COMPLEX_F64) {
      const auto value = element<Complex<double>>(view, index);
      return conjugated_if(view.conjugate, number_of<T>(value.real, value.imag));
    }
  }
  return number_of<T>(read_element<double>(view, index));
}

template <class T>
LACUNA_DEVICE T finished_element(const Output& output, int64_t item, int64_t line, int64_t place, T value) {
  const T alpha = number_of<T>(output.exact_alpha, output.alpha_imag);
  T beta = number_of<T>(output.exact_beta, output.beta_imag);
  // A complex 1 would turn an infinity into NaN.
  const auto times = [](T factor, T x) { return factor == number_of<T>(1) ? x : factor * x; };
  value = times(alpha, value);
  LACUNA_ROLLED
  for (int s = 0; s < output.steps; ++s) {
    const Step::Role role = output.step[s].role;
    if (role == Step::Role::activation) {
      if constexpr (!is_complex_number<T>) value = activate(output.activation, value, output.exact_p, output.exact_q);
      continue;
    }
    // Under an alpha or a beta of 0, not even a NaN counts.
    if (role == Step::Role::c && beta == T{}) continue;
    const View& view = output.step[s].view;
    const T operand = read_number<T>(view, view.index(item, line, place));
    if (role <= Step::Role::factor) {
      value = role == Step::Role::alpha && operand == T{} ? T{} : times(operand, value);
    } else if (role == Step::Role::beta) {
      beta = operand;
    } else {
      value = value + (role == Step::Role::c ? times(beta, operand) : operand);
    }
  }
  return value;
}

template <bool EightBit, class Accumulator>
  requires(sizeof(Accumulator) > 4)
LACUNA_DEVICE void finish_run(const Output& output, const Run& run, Accumulator (&acc)[run_length]) {
  Accumulator* first = reinterpret_cast<Accumulator*>(output.d.data) + output.d.index(run.item, run.line, run.first);
  transform_rolled(acc, [&](Accumulator sum, int i) {
    if (i < run.count) {
      first[run.offset(i) * output.d.col_stride] =
          finished_element(output, run.item, run.line, run.first + run.offset(i), sum);
    }
    return sum;
  });
}

}  // namespace lacuna
