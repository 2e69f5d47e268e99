#include "common/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

namespace lacuna::clients {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// A floating-point type of one or two bytes.
struct NarrowFloat {
  int bits;
  int fraction_bits;
  int lowest_exponent;  // of a normal number
  double largest;
  bool has_infinity;
  bool has_negative_zero;  // or else that code is the only NaN
};

constexpr NarrowFloat narrow_float(lacuna_type type) {
  switch (type) {
    case LACUNA_BF16:
      return {16, 7, -126, 0x1.fep127, true, true};
    case LACUNA_F8_E4M3:
      return {8, 3, -6, 448, false, true};
    case LACUNA_F8_E5M2:
      return {8, 2, -14, 57344, true, true};
    case LACUNA_F8_E4M3_FNUZ:
      return {8, 3, -7, 240, false, false};
    case LACUNA_F8_E5M2_FNUZ:
      return {8, 2, -15, 57344, false, false};
    default:
      return {16, 10, -14, 65504, true, true};
  }
}

// Exact for the exponents of normal doubles, and far quicker than ldexp.
double two_to(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent) << 52); }

int exponent_in(const NarrowFloat& format, double value) {
  const int exponent = static_cast<int>((std::bit_cast<uint64_t>(value) >> 52) & 0x7ff) - 1023;
  return std::clamp(exponent, format.lowest_exponent, 128);
}

double value_of(const NarrowFloat& format, int code) {
  const int sign = 1 << (format.bits - 1);
  if (code == sign && !format.has_negative_zero) return not_a_number;
  const int one = 1 << format.fraction_bits;
  const int binade = (code % sign) / one;
  const int significand = (code % one) + (binade > 0 ? one : 0);
  double magnitude = significand * two_to(format.lowest_exponent + std::max(binade - 1, 0) - format.fraction_bits);
  if (magnitude > format.largest) magnitude = format.has_infinity && significand == one ? infinity : not_a_number;
  return code >= sign ? -magnitude : magnitude;
}

// value is one of the format's.
int code_of(const NarrowFloat& format, double value) {
  const int sign = 1 << (format.bits - 1);
  if (std::isnan(value)) return format.has_negative_zero ? sign - 1 : sign;
  if (value == 0 && !format.has_negative_zero) return 0;
  const double magnitude = std::min(std::abs(value), format.largest);
  const int exponent = exponent_in(format, magnitude);
  const int code = ((exponent - format.lowest_exponent) << format.fraction_bits) +
                   static_cast<int>(magnitude * two_to(format.fraction_bits - exponent));
  return code + (std::isinf(value) ? 1 : 0) + (std::signbit(value) ? sign : 0);
}

template <lacuna_type Type>
const float* value_table() {
  static const std::vector<float> table = [] {
    std::vector<float> values(size_t{1} << narrow_float(Type).bits);
    int code = 0;
    for (float& value : values) value = static_cast<float>(value_of(narrow_float(Type), code++));
    return values;
  }();
  return table.data();
}

template <class Element>
void widen(const void* first, int64_t stride, int64_t count, double* values) {
  const auto* elements = static_cast<const Element*>(first);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<double>(elements[i * stride]);
}

template <class Code>
void look_up(const float* table, const void* first, int64_t stride, int64_t count, double* values) {
  const auto* codes = static_cast<const Code*>(first);
  for (int64_t i = 0; i < count; ++i) values[i] = table[codes[i * stride]];
}

template <class Element>
void put(void* element, Element value) {
  std::memcpy(element, &value, sizeof value);
}

}  // namespace

int64_t element_bytes(lacuna_type type) {
  if (type == LACUNA_I8 || is_fp8_type(type)) return 1;
  if (type == LACUNA_F16 || type == LACUNA_BF16) return 2;
  if (type == LACUNA_F32 || type == LACUNA_I32) return 4;
  return type == LACUNA_COMPLEX_F64 ? 16 : 8;
}

std::optional<lacuna_type> type_named(std::string_view name) {
  for (const lacuna_type type : all_types) {
    if (name == lacuna_type_name(type)) return type;
  }
  return std::nullopt;
}

double largest_finite(lacuna_type type) {
  switch (real_type(type)) {
    case LACUNA_F32:
      return std::numeric_limits<float>::max();
    case LACUNA_F64:
      return std::numeric_limits<double>::max();
    case LACUNA_I8:
      return std::numeric_limits<int8_t>::max();
    case LACUNA_I32:
      return std::numeric_limits<int32_t>::max();
    default:
      return narrow_float(type).largest;
  }
}

RoundingError rounding_error(lacuna_type type) {
  if (is_integer_type(type)) return {0, 0.5};
  if (real_type(type) == LACUNA_F32) return {0x1p-24, 0x1p-150};
  if (real_type(type) == LACUNA_F64) return {0x1p-53, 0};
  const NarrowFloat format = narrow_float(type);
  return {two_to(-format.fraction_bits - 1), two_to(format.lowest_exponent - format.fraction_bits - 1)};
}

double round_to(lacuna_type type, double value) {
  if (real_type(type) == LACUNA_F64) return value;
  if (real_type(type) == LACUNA_F32) return static_cast<float>(value);
  const double largest = largest_finite(type);
  if (is_integer_type(type)) return std::isnan(value) ? 0 : std::clamp(std::rint(value), -largest - 1, largest);
  const NarrowFloat format = narrow_float(type);
  const int last_place = exponent_in(format, value) - format.fraction_bits;
  const double rounded = std::rint(value * two_to(-last_place)) * two_to(last_place);
  if (std::abs(rounded) > largest) return std::copysign(is_fp8_type(type) ? largest : infinity, value);
  return rounded;
}

Complex load(lacuna_type type, const void* element) {
  std::array<double, 2> parts{};
  load_run(real_type(type), element, 1, is_complex_type(type) ? 2 : 1, parts.data());
  return {parts[0], parts[1]};
}

void store(lacuna_type type, void* element, Complex value) {
  const double real = round_to(type, value.real());
  switch (type) {
    case LACUNA_F32:
      return put(element, static_cast<float>(real));
    case LACUNA_F64:
      return put(element, real);
    case LACUNA_I8:
      return put(element, static_cast<int8_t>(real));
    case LACUNA_I32:
      return put(element, static_cast<int32_t>(real));
    case LACUNA_COMPLEX_F32:
      return put(element, std::complex<float>(value));
    case LACUNA_COMPLEX_F64:
      return put(element, value);
    case LACUNA_F16:
    case LACUNA_BF16:
      return put(element, static_cast<uint16_t>(code_of(narrow_float(type), real)));
    default:
      return put(element, static_cast<uint8_t>(code_of(narrow_float(type), real)));
  }
}

void load_run(lacuna_type type, const void* first, int64_t stride, int64_t count, double* values) {
  switch (type) {
    case LACUNA_F16:
      return look_up<uint16_t>(value_table<LACUNA_F16>(), first, stride, count, values);
    case LACUNA_BF16:
      return look_up<uint16_t>(value_table<LACUNA_BF16>(), first, stride, count, values);
    case LACUNA_F8_E4M3:
      return look_up<uint8_t>(value_table<LACUNA_F8_E4M3>(), first, stride, count, values);
    case LACUNA_F8_E5M2:
      return look_up<uint8_t>(value_table<LACUNA_F8_E5M2>(), first, stride, count, values);
    case LACUNA_F8_E4M3_FNUZ:
      return look_up<uint8_t>(value_table<LACUNA_F8_E4M3_FNUZ>(), first, stride, count, values);
    case LACUNA_F8_E5M2_FNUZ:
      return look_up<uint8_t>(value_table<LACUNA_F8_E5M2_FNUZ>(), first, stride, count, values);
    case LACUNA_I8:
      return widen<int8_t>(first, stride, count, values);
    case LACUNA_I32:
      return widen<int32_t>(first, stride, count, values);
    case LACUNA_F32:
      return widen<float>(first, stride, count, values);
    default:
      return widen<double>(first, stride, count, values);
  }
}

}  // namespace lacuna::clients
