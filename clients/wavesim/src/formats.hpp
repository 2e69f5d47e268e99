// Decodes the matrix instructions' inputs, for sixteen lanes at a time.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "chips.hpp"
#include "matrix.hpp"

namespace wavesim {

inline constexpr int side = 16;  // M and N of every instruction
using Bits [[clang::ext_vector_type(side)]] = uint32_t;
using Integers [[clang::ext_vector_type(side)]] = int32_t;
using Floats [[clang::ext_vector_type(side)]] = float;

constexpr int bits_of(Format format) { return format == Format::f16 || format == Format::bf16 ? 16 : 8; }

// Of `code` alone, which has no sign, and as if no code stood for infinity or NaN.
template <int MantissaBits, int Bias>
Floats finite_magnitude(Bits code) {
  constexpr float subnormal_step = 1.0F / (1 << (Bias - 1 + MantissaBits));
  const Floats subnormal = __builtin_convertvector(std::bit_cast<Integers>(code), Floats) * subnormal_step;
  const auto normal = std::bit_cast<Floats>((code << (23 - MantissaBits)) + ((127U - Bias) << 23));
  return code < (1U << MantissaBits) ? subnormal : normal;
}

inline Floats with_sign(Floats magnitude, Bits sign) {
  return std::bit_cast<Floats>(std::bit_cast<Bits>(magnitude) | (sign << 31));
}

inline Floats flush_below(float smallest, Floats values) {
  return __builtin_elementwise_abs(values) < smallest ? with_sign(0, std::bit_cast<Bits>(values) >> 31) : values;
}

inline Floats decode_f16(Bits bits) {
  using Codes [[clang::ext_vector_type(side)]] = uint16_t;
  using Halves [[clang::ext_vector_type(side)]] = _Float16;
  return __builtin_convertvector(std::bit_cast<Halves>(__builtin_convertvector(bits, Codes)), Floats);
}

// FNUZ has no infinity, and its one NaN stands where -0 would.
template <int MantissaBits, int Bias>
Floats decode_fnuz(Bits bits) {
  const Floats value = with_sign(finite_magnitude<MantissaBits, Bias>(bits & 0x7F), bits >> 7);
  return (bits & 0xFF) == 0x80 ? Floats(std::numeric_limits<float>::quiet_NaN()) : value;
}

inline Floats decode_ocp_e4m3(Bits bits) {
  const Floats value = with_sign(finite_magnitude<3, 7>(bits & 0x7F), bits >> 7);
  return (bits & 0x7F) == 0x7F ? Floats(std::numeric_limits<float>::quiet_NaN()) : value;
}

// The elements in the low bits of `bits`. CDNA 2 flushes subnormals, and CDNA 3's FP8 is FNUZ.
[[gnu::always_inline]] inline Floats decode(Bits bits, Format format, Architecture architecture) {
  switch (format) {
    case Format::f16:
      return architecture == cdna2 ? flush_below(0x1p-14F, decode_f16(bits)) : decode_f16(bits);
    case Format::bf16: {
      const auto values = std::bit_cast<Floats>(bits << 16);
      return architecture == cdna2 ? flush_below(0x1p-126F, values) : values;
    }
    case Format::e4m3:
      return architecture == cdna3 ? decode_fnuz<3, 8>(bits) : decode_ocp_e4m3(bits);
    case Format::e5m2:
      return architecture == cdna3 ? decode_fnuz<2, 16>(bits) : decode_f16(bits << 8);
    case Format::i8:
      return __builtin_convertvector(std::bit_cast<Integers>(bits << 24) >> 24, Floats);
    default:
      __builtin_unreachable();
  }
}

}  // namespace wavesim
