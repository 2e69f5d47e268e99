// Complex numbers for kernels, where std::complex does not run. The layout is the same.
#pragma once

#include "common/host_device.hpp"

namespace lacuna {

template <class Real>
struct Complex {
  Real real;
  Real imag;

  LACUNA_HOST_DEVICE friend Complex operator+(Complex a, Complex b) { return {a.real + b.real, a.imag + b.imag}; }
  LACUNA_HOST_DEVICE friend Complex operator*(Complex a, Complex b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }
  LACUNA_HOST_DEVICE friend bool operator==(Complex a, Complex b) { return a.real == b.real && a.imag == b.imag; }
};

template <class T>
inline constexpr bool is_complex_number = false;
template <class Real>
inline constexpr bool is_complex_number<Complex<Real>> = true;

// A real T drops the imaginary part.
template <class T, class Real>
LACUNA_HOST_DEVICE T number_of(Real real, Real imag = 0) {
  if constexpr (is_complex_number<T>) {
    return {static_cast<decltype(T::real)>(real), static_cast<decltype(T::real)>(imag)};
  } else {
    return static_cast<T>(real);
  }
}

template <class T>
LACUNA_HOST_DEVICE T conjugated_if(bool conjugate, T value) {
  if constexpr (is_complex_number<T>) value.imag = conjugate ? -value.imag : value.imag;
  return value;
}

// In this order each step is one fused instruction.
template <class T>
LACUNA_HOST_DEVICE T multiply_add(T a, T b, T sum) {
  if constexpr (is_complex_number<T>) {
    return {sum.real + a.real * b.real - a.imag * b.imag, sum.imag + a.real * b.imag + a.imag * b.real};
  } else {
    return sum + a * b;
  }
}

}  // namespace lacuna
