// The narrow element types, to and from float, in plain integer arithmetic that runs anywhere.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/problem.hpp"

namespace lacuna {

template <class To, class From>
LACUNA_HOST_DEVICE To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// f16 or one of the FP8 encodings.
struct Minifloat {
  int sign_bit;
  int mantissa_bits;
  int bias;
  uint32_t largest;   // the code of the largest finite magnitude
  uint32_t infinity;  // its code, or 0 if there is none
  uint32_t nan;       // the FNUZ encodings keep theirs in the place of -0
};

LACUNA_HOST_DEVICE constexpr Minifloat minifloat_of(lacuna_type type) {
  switch (type) {
    case LACUNA_F8_E4M3:
      return {7, 3, 7, 0x7e, 0, 0x7f};
    case LACUNA_F8_E5M2:
      return {7, 2, 15, 0x7b, 0x7c, 0x7f};
    case LACUNA_F8_E4M3_FNUZ:
      return {7, 3, 8, 0x7f, 0, 0x80};
    case LACUNA_F8_E5M2_FNUZ:
      return {7, 2, 16, 0x7f, 0, 0x80};
    default:
      return {15, 10, 15, 0x7bff, 0x7c00, 0x7e00};
  }
}

LACUNA_HOST_DEVICE float power_of_two(int exponent) {
  return bits_as<float>(static_cast<uint32_t>(127 + exponent) << 23);
}

LACUNA_HOST_DEVICE float decode(uint32_t code, const Minifloat& format) {
  const uint32_t magnitude = code & ((1U << format.sign_bit) - 1);
  // Subnormals are converted as integers, so that a thread that flushes them in float still gets them right.
  const uint32_t normal = (magnitude << (23 - format.mantissa_bits)) + ((127U - format.bias) << 23);
  const float subnormal = static_cast<float>(magnitude) * power_of_two(1 - format.bias - format.mantissa_bits);
  uint32_t bits = (magnitude >> format.mantissa_bits) != 0 ? normal : bits_as<uint32_t>(subnormal);
  if (magnitude > format.largest || code == format.nan) {
    bits = magnitude > format.largest && magnitude == format.infinity ? 0x7f800000U : 0x7fc00000U;
  }
  return bits_as<float>(bits | (code >> format.sign_bit) << 31);
}

// Rounds to nearest even. FP8 saturates, infinities too; f16 overflows to infinity.
LACUNA_HOST_DEVICE uint32_t encode(float value, const Minifloat& format) {
  const uint32_t bits = bits_as<uint32_t>(value) & 0x7fffffffU;
  const int dropped = 23 - format.mantissa_bits;
  const uint32_t rounded = (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped;
  // A sum with this float keeps just the bits that a subnormal has.
  const float aligner = power_of_two(1 - format.bias + dropped);
  uint32_t magnitude = bits < (128U - format.bias) << 23
                           ? bits_as<uint32_t>(bits_as<float>(bits) + aligner) - bits_as<uint32_t>(aligner)
                           : rounded - ((127U - format.bias) << format.mantissa_bits);
  if (magnitude > format.largest) magnitude = format.sign_bit == 15 ? format.infinity : format.largest;
  const uint32_t code = magnitude | (bits_as<uint32_t>(value) >> 31) << format.sign_bit;
  if (bits > 0x7f800000U) return format.nan;
  return code == format.nan ? 0 : code;
}

LACUNA_HOST_DEVICE float decode_bf16(uint32_t code) { return bits_as<float>(code << 16); }

LACUNA_HOST_DEVICE uint32_t encode_bf16(float value) {
  const auto bits = bits_as<uint32_t>(value);
  return (bits & 0x7fffffffU) > 0x7f800000U ? 0x7fc0U : (bits + 0x7fffU + ((bits >> 16) & 1)) >> 16;
}

// Rounds to nearest even and saturates; NaN gives 0. Real must hold both limits exactly.
template <class Real>
LACUNA_HOST_DEVICE int32_t saturate(Real value, int32_t lowest, int32_t highest) {
  if (value >= static_cast<Real>(highest)) return highest;
  if (value > static_cast<Real>(lowest)) return static_cast<int32_t>(std::rint(value));
  return value <= static_cast<Real>(lowest) ? lowest : 0;
}

}  // namespace lacuna
