// Elements as bits, and the order of their magnitudes. Values are never converted, so they survive bit for bit.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "common/elements.hpp"
#include "common/problem.hpp"

namespace lacuna::formats {

template <class Part>
struct ComplexBits {
  Part real;
  Part imag;
};

template <class Bits>
inline constexpr bool is_complex_bits = std::is_class_v<Bits>;

// Calls visit with a value of the Bits that hold this type.
template <class Visit>
void with_bits_of(lacuna_type type, const Visit& visit) {
  if (type == LACUNA_COMPLEX_F32) return visit(ComplexBits<uint32_t>{});
  if (type == LACUNA_COMPLEX_F64) return visit(ComplexBits<uint64_t>{});
  if (size_of(type) == 8) return visit(uint64_t{});
  if (size_of(type) == 4) return visit(uint32_t{});
  if (size_of(type) == 2) return visit(uint16_t{});
  return visit(uint8_t{});
}

// A key is a magnitude's own bits, which sort as it does. It is 0 for either zero; all NaNs share the largest.
template <class Bits>
using Key = std::conditional_t<sizeof(Bits) <= 4, uint32_t, uint64_t>;

struct Encoding {
  uint64_t largest = 0;  // the key of the largest finite magnitude; infinity's and NaN's follow it
  int mantissa_bits = 0;
  bool has_minus_zero = true;  // else that code is FNUZ's NaN or int8's -128
  bool integer = false;
};

inline Encoding encoding_of(lacuna_type type) {
  if (type == LACUNA_F16 || is_fp8(type)) {
    const Minifloat format = minifloat_of(type);
    return {.largest = format.largest, .mantissa_bits = format.mantissa_bits, .has_minus_zero = format.nan != 0x80};
  }
  if (type == LACUNA_I8) return {.largest = 128, .mantissa_bits = 8, .has_minus_zero = false, .integer = true};
  if (type == LACUNA_BF16) return {.largest = 0x7f7f, .mantissa_bits = 7};
  if (type == LACUNA_F32) return {.largest = 0x7f7fffff, .mantissa_bits = 23};
  return {.largest = 0x7fefffffffffffff, .mantissa_bits = 52};  // a complex modulus is an f64 too
}

template <class T>
LACUNA_HOST_DEVICE T larger(T a, T b) {
  return a > b ? a : b;
}

template <class T>
LACUNA_HOST_DEVICE T smaller(T a, T b) {
  return a < b ? a : b;
}

// Part by part, because a choice between whole structs is one between addresses, which takes them out of registers.
template <class Bits>
LACUNA_HOST_DEVICE Bits pick(bool condition, Bits chosen, Bits otherwise) {
  if constexpr (is_complex_bits<Bits>) {
    return {pick(condition, chosen.real, otherwise.real), pick(condition, chosen.imag, otherwise.imag)};
  } else {
    return condition ? chosen : otherwise;
  }
}

// Not hypot, which each device rounds its own way: all of these steps are rounded correctly everywhere.
LACUNA_HOST_DEVICE double modulus(double real, double imag) {
  const double size = larger(std::fabs(real), std::fabs(imag));
  const double scale = size > 0x1p500 ? 0x1p-600 : (size < 0x1p-500 ? 0x1p600 : 1.0);
  const double major = size * scale;
  const double minor = smaller(std::fabs(imag), std::fabs(real)) * scale;
  return std::sqrt(std::fma(major, major, minor * minor)) / scale;
}

// Like a key, but NaNs differ.
template <class Bits>
LACUNA_HOST_DEVICE Key<Bits> magnitude_bits(Bits bits, const Encoding& encoding) {
  if constexpr (is_complex_bits<Bits>) {
    using Real = std::conditional_t<sizeof(Bits) == 8, float, double>;
    return magnitude_bits(bits_as<uint64_t>(modulus(bits_as<Real>(bits.real), bits_as<Real>(bits.imag))), encoding);
  } else {
    constexpr auto sign = Key<Bits>{1} << (8 * sizeof(Bits) - 1);
    Key<Bits> key = bits & (sign - 1);
    if constexpr (sizeof(Bits) == 1) {
      if (bits == sign && !encoding.has_minus_zero) key = sign;
      if (bits > sign && encoding.integer) key = sign - key;
    }
    return key;
  }
}

template <class Bits>
LACUNA_HOST_DEVICE Key<Bits> key_of(Bits bits, const Encoding& encoding) {
  return smaller(magnitude_bits(bits, encoding), static_cast<Key<Bits>>(encoding.largest + 2));
}

template <class Bits>
LACUNA_HOST_DEVICE Bits conjugated(Bits bits) {
  if constexpr (is_complex_bits<Bits>) bits.imag ^= decltype(bits.imag){1} << (4 * sizeof(Bits) - 1);
  return bits;
}

}  // namespace lacuna::formats
