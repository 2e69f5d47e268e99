#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/matrix.hpp"
#include "common/reference.hpp"

namespace lacuna::clients {
namespace {

// Units of roundoff that a function built on exp, tanh or erf may lose: about 2e-6 in f32.
constexpr double smooth_function_units = 32;

double magnitude(Complex value) { return std::abs(value.real()) + std::abs(value.imag()); }

// Real numbers multiply as such: in complex arithmetic an infinity would turn into NaN.
Complex times(Complex x, Complex y) { return x.imag() == 0 && y.imag() == 0 ? Complex(x.real() * y.real()) : x * y; }

// A scalar, or a vector in either orientation.
Complex factor(const lacuna_dense* view, int64_t item, int64_t index, Complex otherwise = 1) {
  return view != nullptr ? get(*view, item, index, index) : otherwise;
}

bool is_exact_in_f32(Complex value) {
  return static_cast<float>(value.real()) == value.real() && static_cast<float>(value.imag()) == value.imag();
}

// Any sum of three such numbers is exact in f32, in any order.
bool is_short(Complex value) {
  return magnitude(value) < 0x1p14 && std::rint(value.real() * 256) == value.real() * 256 &&
         std::rint(value.imag() * 256) == value.imag() * 256;
}

Estimate scaled(const Estimate& x, Complex by, double roundoff) {
  const Complex value = times(x.value, by);
  const bool exact = x.error == 0 && is_exact_in_f32(by) && is_exact_in_f32(value);
  return {value, (x.error * magnitude(by)) + (exact ? 0 : 2 * roundoff * magnitude(value))};
}

Estimate added(const Estimate& x, Complex term, double roundoff) {
  const bool exact = x.error == 0 && is_short(x.value) && is_short(term);
  return {x.value + term, x.error + (exact ? 0 : 2 * roundoff * (magnitude(x.value) + magnitude(term)))};
}

Estimate activate(const lacuna_epilogue& epilogue, const Estimate& input, double roundoff) {
  const double x = input.value.real();
  const double error = input.error;
  const double p = epilogue.p;
  const double q = epilogue.q;
  const double smooth = smooth_function_units * roundoff;
  // No slope of GELU or SiLU is steeper than this.
  const double gated_error = (1.13 * error) + (smooth * std::abs(x));
  switch (epilogue.activation) {
    case LACUNA_ACTIVATION_RELU:
      return {x < 0 ? 0 : x, error};
    case LACUNA_ACTIVATION_CLIPPED_RELU: {
      const double step = error > 0 && std::abs(x - p) <= error ? std::abs(std::min(p, q)) : 0;
      return {x > p ? std::min(x, q) : 0, error + step + (is_exact_in_f32(q) ? 0 : roundoff * std::abs(q))};
    }
    case LACUNA_ACTIVATION_LEAKY_RELU: {
      const Estimate leaked = scaled(input, p, roundoff);
      return {x > 0 ? x : leaked.value, std::max(error, leaked.error)};
    }
    case LACUNA_ACTIVATION_GELU_TANH: {
      const double inner = std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x));
      return {p * x * (1 + std::tanh(inner)) / 2, std::abs(p) * gated_error};
    }
    case LACUNA_ACTIVATION_GELU_ERF:
      return {x * std::erfc(-x / std::numbers::sqrt2) / 2, gated_error};
    case LACUNA_ACTIVATION_SILU:
      return {x / (1 + std::exp(-x)), gated_error};
    case LACUNA_ACTIVATION_ABS:
      return {std::abs(x), error};
    case LACUNA_ACTIVATION_SIGMOID:
      return {1 / (1 + std::exp(-x)), (error / 4) + smooth};
    case LACUNA_ACTIVATION_TANH:
      return {q * std::tanh(p * x), std::abs(q) * ((std::abs(p) * error) + smooth)};
    default:
      return input;
  }
}

}  // namespace

double epilogue_roundoff(const HostProduct& product) {
  return real_type(product.a.type) == LACUNA_F64 ? 0x1p-53 : 0x1p-24;
}

Estimate apply_epilogue(const HostProduct& product, int64_t item, int64_t row, int64_t col, const Estimate& sum) {
  const lacuna_epilogue& epilogue = product.epilogue;
  const double roundoff = epilogue_roundoff(product);
  const Complex alpha = factor(epilogue.device_alpha, item, 0, {epilogue.alpha, epilogue.alpha_imag});
  const Complex beta = factor(epilogue.device_beta, item, row, {epilogue.beta, epilogue.beta_imag});

  Estimate x = alpha == 0.0 ? Estimate{} : sum;
  if (alpha != 1.0) x = scaled(x, alpha, roundoff);
  if (epilogue.row_scale != nullptr) x = scaled(x, factor(epilogue.row_scale, item, row), roundoff);
  if (epilogue.col_scale != nullptr) x = scaled(x, factor(epilogue.col_scale, item, col), roundoff);

  if (beta != 0.0 || epilogue.bias != nullptr) {
    const Complex c = beta != 0.0 ? times(beta, get(*epilogue.c, item, row, col)) : 0;
    const Complex bias = epilogue.bias != nullptr ? get(*epilogue.bias, item, row, col) : 0;
    if (x.error != 0 || !is_exact_in_f32(beta) || !is_short(x.value) || !is_short(c) || !is_short(bias)) {
      x.error += 4 * roundoff * (magnitude(x.value) + magnitude(c) + magnitude(bias));
    }
    x.value += c + bias;
  }

  if (epilogue.activation != LACUNA_ACTIVATION_NONE) x = activate(epilogue, x, roundoff);
  if (epilogue.scale_d != nullptr) x = scaled(x, get(*epilogue.scale_d, item, row, col), roundoff);
  return epilogue.residual != nullptr ? added(x, get(*epilogue.residual, item, row, col), roundoff) : x;
}

}  // namespace lacuna::clients
