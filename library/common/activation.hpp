// The epilogue's activations, for the host and kernels alike. Every comparison is turned so that a NaN stays one.
#pragma once

#include <lacuna/lacuna.h>

#include <cmath>

#include "common/host_device.hpp"

namespace lacuna {

template <class Real>
LACUNA_HOST_DEVICE Real activate(lacuna_activation activation, Real x, Real p, Real q) {
  constexpr Real zero = 0;
  constexpr Real one = 1;
  switch (activation) {
    case LACUNA_ACTIVATION_RELU:
      return x <= zero ? zero : x;
    case LACUNA_ACTIVATION_CLIPPED_RELU:
      if (x <= p) return zero;
      return x > q ? q : x;
    case LACUNA_ACTIVATION_LEAKY_RELU:
      return x > zero ? x : p * x;
    case LACUNA_ACTIVATION_GELU_TANH: {
      // (1 + tanh(u)) / 2 is the sigmoid of 2u, which is cheaper and does not cancel for negative x.
      constexpr auto linear = static_cast<Real>(1.5957691216057308);  // 2 sqrt(2 / pi)
      constexpr auto cubic = static_cast<Real>(1.5957691216057308 * 0.044715);
      return p * x / (one + std::exp(-x * (linear + cubic * x * x)));
    }
    case LACUNA_ACTIVATION_GELU_ERF:
      return x / 2 * (one + std::erf(x * static_cast<Real>(0.7071067811865476)));
    case LACUNA_ACTIVATION_SILU:
      return x / (one + std::exp(-x));
    case LACUNA_ACTIVATION_ABS:
      return std::fabs(x);
    case LACUNA_ACTIVATION_SIGMOID:
      return one / (one + std::exp(-x));
    case LACUNA_ACTIVATION_TANH:
      return q * std::tanh(p * x);
    default:
      return x;
  }
}

}  // namespace lacuna
