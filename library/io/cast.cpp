#include "io/cast.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <limits>
#include <span>

#include "common/elements.hpp"
#include "io/failure.hpp"

namespace lacuna::io {
namespace {

using Parts = std::span<const double>;

[[noreturn]] void refuse(double value, lacuna_type type) {
  fail(LACUNA_INVALID_VALUE, "it has the value ", std::setprecision(12), value, ", which ", lacuna_type_name(type),
       " cannot hold");
}

// An inexact result gets an odd last bit, so that rounding it again to a narrower type is as good as rounding once.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || !std::isfinite(nearest)) return nearest;
  return bits_as<float>((bits_as<uint32_t>(nearest) - (std::fabs(nearest) > std::fabs(value) ? 1 : 0)) | 1);
}

template <class Code, class Encode>
void store(Parts parts, std::byte* output, const Encode& encode_part) {
  for (const double part : parts) {
    const auto code = static_cast<Code>(encode_part(part));
    std::memcpy(output, &code, sizeof code);
    output += sizeof code;
  }
}

template <class Integer>
void store_integers(Parts parts, lacuna_type type, std::byte* output) {
  using Range = std::numeric_limits<Integer>;
  store<Integer>(parts, output, [&](double value) {
    if (value < Range::min() || value > Range::max() || value != std::trunc(value)) refuse(value, type);
    return value;
  });
}

template <class Code>
void store_minifloats(Parts parts, lacuna_type type, std::byte* output) {
  const Minifloat format = minifloat_of(type);
  const double past_largest = 1.5 * decode(format.largest, format) - 0.5 * decode(format.largest - 1, format);
  store<Code>(parts, output, [&](double value) {
    if (std::isinf(value) && format.infinity != 0) return format.infinity | (value < 0 ? 1U << format.sign_bit : 0);
    if (std::fabs(value) >= past_largest) refuse(value, type);
    return encode(round_to_odd(value), format);
  });
}

void narrow(Parts parts, lacuna_type type, std::byte* output) {
  const auto check_range = [type](double value, float rounded) {
    if (std::isinf(rounded) && !std::isinf(value)) refuse(value, type);
  };
  switch (type) {
    case LACUNA_F64:
    case LACUNA_COMPLEX_F64:
      return store<double>(parts, output, [](double value) { return value; });
    case LACUNA_F32:
    case LACUNA_COMPLEX_F32:
      return store<float>(parts, output, [&](double value) {
        check_range(value, static_cast<float>(value));
        return value;
      });
    case LACUNA_BF16:
      return store<uint16_t>(parts, output, [&](double value) {
        const uint32_t code = encode_bf16(round_to_odd(value));
        check_range(value, decode_bf16(code));
        return code;
      });
    case LACUNA_I8:
      return store_integers<int8_t>(parts, type, output);
    case LACUNA_I32:
      return store_integers<int32_t>(parts, type, output);
    case LACUNA_F16:
      return store_minifloats<uint16_t>(parts, type, output);
    default:
      return store_minifloats<uint8_t>(parts, type, output);
  }
}

void add_imaginary_parts(double* parts, int64_t count) {
  for (int64_t i = count - 1; i >= 0; --i) {
    parts[2 * i] = parts[i];
    parts[2 * i + 1] = 0;
  }
}

void drop_imaginary_parts(double* parts, int64_t count, lacuna_type type) {
  for (int64_t i = 0; i < count; ++i) {
    if (parts[2 * i + 1] != 0) {
      fail(LACUNA_INVALID_VALUE, "it has the imaginary part ", parts[2 * i + 1], ", which ", lacuna_type_name(type),
           " cannot hold");
    }
    parts[i] = parts[2 * i];
  }
}

}  // namespace

void cast(const Dtype& from, const std::byte* input, int64_t count, const Dtype& to, std::byte* output) {
  constexpr int64_t run = 512;
  std::array<double, 2 * run> parts;
  for (int64_t first = 0; first < count; first += run) {
    const int64_t length = std::min(run, count - first);
    from.widen(input + first * from.bytes(), length, parts.data());
    if (from.parts() < to.parts()) add_imaginary_parts(parts.data(), length);
    if (from.parts() > to.parts()) drop_imaginary_parts(parts.data(), length, to.type);
    narrow(Parts(parts).first(length * to.parts()), to.type, output + first * to.bytes());
  }
}

std::vector<std::byte> cast(const Dtype& from, std::vector<std::byte> elements, const Dtype& to) {
  if (&from == &to) return elements;
  const int64_t count = std::ssize(elements) / from.bytes();
  std::vector<std::byte> output(count * to.bytes());
  cast(from, elements.data(), count, to, output.data());
  return output;
}

}  // namespace lacuna::io
