// Values of any type as their bits, so that one piece of code moves them all, and they survive exactly.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "common/complex.hpp"
#include "formats/magnitude.hpp"

namespace lacuna::formats {

struct Element {
  uint64_t words[2] = {};
};

LACUNA_HOST_DEVICE bool is_finite(Complex<double> value) {
  return std::fabs(value.real) <= DBL_MAX && std::fabs(value.imag) <= DBL_MAX;
}

class Elements {
 public:
  explicit Elements(lacuna_type type)
      : type_(type), bytes_(size_of(type)), magnitude_mask_(magnitude_mask_of(type)), one_(element({1, 0}).words[0]) {}

  // A view without data holds ones.
  [[nodiscard]] LACUNA_HOST_DEVICE Element load(const View& view, int64_t index) const {
    if (view.data == nullptr) return {{one_, 0}};
    Element value;
    const std::byte* from = view.data + index * bytes_;
    with_size([&](auto word) {
      __builtin_memcpy(&word, from, sizeof word);
      value.words[0] = word;
    });
    if (bytes_ == 16) __builtin_memcpy(&value.words[1], from + 8, 8);
    const uint64_t sign = view.conjugate ? uint64_t{1} << 63 : 0;
    return {{value.words[0] ^ (bytes_ == 16 ? 0 : sign), value.words[1] ^ (bytes_ == 16 ? sign : 0)}};
  }

  LACUNA_HOST_DEVICE void store(const View& view, int64_t index, const Element& value) const {
    std::byte* to = view.data + index * bytes_;
    with_size([&](auto word) {
      word = static_cast<decltype(word)>(value.words[0]);
      __builtin_memcpy(to, &word, sizeof word);
    });
    if (bytes_ == 16) __builtin_memcpy(to + 8, &value.words[1], 8);
  }

  [[nodiscard]] LACUNA_HOST_DEVICE bool is_zero(const Element& value) const {
    return ((value.words[0] | value.words[1]) & magnitude_mask_) == 0;
  }

  [[nodiscard]] LACUNA_HOST_DEVICE Complex<double> number(const Element& value) const {
    const auto code = static_cast<uint32_t>(value.words[0]);
    switch (type_) {
      case LACUNA_F32:
      case LACUNA_COMPLEX_F32:
        return {bits_as<float>(code), bits_as<float>(static_cast<uint32_t>(value.words[0] >> 32))};
      case LACUNA_F64:
      case LACUNA_COMPLEX_F64:
        return bits_as<Complex<double>>(value);
      case LACUNA_BF16:
        return {decode_bf16(code), 0};
      case LACUNA_F16:  // apart, so that its format is a constant: a model has billions of these
        return {decode(code, minifloat_of(LACUNA_F16)), 0};
      case LACUNA_I8:
        return {static_cast<double>(static_cast<int8_t>(code)), 0};
      default:
        return {decode(code, minifloat_of(type_)), 0};
    }
  }

  [[nodiscard]] LACUNA_HOST_DEVICE double magnitude(const Element& value) const {
    const Complex<double> whole = number(value);
    return whole.imag == 0 ? std::fabs(whole.real) : modulus(whole.real, whole.imag);
  }

  // Rounds to nearest; integers and FP8 saturate.
  [[nodiscard]] LACUNA_HOST_DEVICE Element element(Complex<double> value) const {
    const auto real = static_cast<float>(value.real);
    switch (type_) {
      case LACUNA_F32:
        return {{bits_as<uint32_t>(real)}};
      case LACUNA_COMPLEX_F32:
        return {{bits_as<uint64_t>(Complex<float>{real, static_cast<float>(value.imag)})}};
      case LACUNA_F64:
        return {{bits_as<uint64_t>(value.real)}};
      case LACUNA_COMPLEX_F64:
        return {{bits_as<uint64_t>(value.real), bits_as<uint64_t>(value.imag)}};
      case LACUNA_BF16:
        return {{encode_bf16(real)}};
      case LACUNA_I8:
        return {{static_cast<uint8_t>(saturate(value.real, INT8_MIN, INT8_MAX))}};
      default:
        return {{encode(real, minifloat_of(type_))}};
    }
  }

  // Whether element() at most rounds the value, and neither saturates nor overflows.
  [[nodiscard]] LACUNA_HOST_DEVICE bool holds(Complex<double> value) const {
    const Complex<double> kept = number(element(value));
    if (type_ == LACUNA_I8) return kept.real == value.real;
    if (bytes_ > 1) return is_finite(kept);
    // Rounding treats a number and its half alike, but saturating does not.
    return kept.real == value.real || kept.real == 2 * number(element({value.real / 2, 0})).real;
  }

 private:
  static uint64_t magnitude_mask_of(lacuna_type type) {
    if (type == LACUNA_COMPLEX_F32) return 0x7fffffff7fffffff;
    if (!encoding_of(type).has_minus_zero) return 0xff;
    return (uint64_t{1} << (8 * std::min(size_of(type), 8) - 1)) - 1;
  }

  // A copy of a constant size is one instruction, and of any other a call.
  template <class Visit>
  LACUNA_HOST_DEVICE void with_size(const Visit& visit) const {
    if (bytes_ == 4) return visit(uint32_t{});
    if (bytes_ == 2) return visit(uint16_t{});
    if (bytes_ == 1) return visit(uint8_t{});
    return visit(uint64_t{});
  }

  lacuna_type type_;
  int bytes_;
  uint64_t magnitude_mask_;
  uint64_t one_;
};

// The sum of the entries that share a place.
struct Repeats {
  Complex<double> sum{-0.0, -0.0};
  bool all_finite = true;

  LACUNA_HOST_DEVICE void add(Complex<double> value) {
    sum = sum + value;
    all_finite = all_finite && is_finite(value);
  }

  // An infinity or a NaN among them is passed on, as it would be alone.
  [[nodiscard]] LACUNA_HOST_DEVICE bool overflow(const Elements& elements) const {
    return all_finite && !elements.holds(sum);
  }
};

}  // namespace lacuna::formats
