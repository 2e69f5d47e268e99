#include "io/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "common/elements.hpp"
#include "io/failure.hpp"

namespace lacuna::io {
namespace {

static_assert(std::endian::native == std::endian::little, "elements go between files and memory as they are");

template <class T>
double as_number(T value) {
  return static_cast<double>(value);
}

// Every cast goes by way of f64, which would round these.
template <class Integer>
double as_exact_number(Integer value) {
  if (!fits_f64(value)) fail(LACUNA_INVALID_VALUE, "it has the integer ", value, ", which f64 cannot hold exactly");
  return static_cast<double>(value);
}

double as_truth(uint8_t value) { return value != 0 ? 1 : 0; }
double as_bf16(uint16_t code) { return decode_bf16(code); }

template <lacuna_type type>
double as_minifloat(uint32_t code) {
  return decode(code, minifloat_of(type));
}

template <class Part, auto value_of = as_number<Part>, int parts_per_element = 1>
void widen(const std::byte* elements, int64_t count, double* parts) {
  for (int64_t i = 0; i < count * parts_per_element; ++i) {
    Part part;
    std::memcpy(&part, elements + i * sizeof part, sizeof part);
    parts[i] = value_of(part);
  }
}

template <lacuna_type type>
constexpr Dtype fp8(const char* name) {
  return {name, "", 8, type, widen<uint8_t, as_minifloat<type>>};
}

constexpr std::array dtypes{
    Dtype{"F16", "f2", 16, LACUNA_F16, widen<uint16_t, as_minifloat<LACUNA_F16>>},
    Dtype{"BF16", "", 16, LACUNA_BF16, widen<uint16_t, as_bf16>},
    Dtype{"F32", "f4", 32, LACUNA_F32, widen<float>},
    Dtype{"F64", "f8", 64, LACUNA_F64, widen<double>},
    Dtype{"I8", "i1", 8, LACUNA_I8, widen<int8_t>},
    Dtype{"I32", "i4", 32, LACUNA_I32, widen<int32_t>},
    fp8<LACUNA_F8_E4M3>("F8_E4M3"),
    fp8<LACUNA_F8_E5M2>("F8_E5M2"),
    fp8<LACUNA_F8_E4M3_FNUZ>("F8_E4M3FNUZ"),
    fp8<LACUNA_F8_E5M2_FNUZ>("F8_E5M2FNUZ"),
    Dtype{"C64", "c8", 64, LACUNA_COMPLEX_F32, widen<float, as_number<float>, 2>},
    Dtype{"C128", "c16", 128, LACUNA_COMPLEX_F64, widen<double, as_number<double>, 2>},
    Dtype{"BOOL", "b1", 8, {}, widen<uint8_t, as_truth>},
    Dtype{"U8", "u1", 8, {}, widen<uint8_t>},
    Dtype{"I16", "i2", 16, {}, widen<int16_t>},
    Dtype{"U16", "u2", 16, {}, widen<uint16_t>},
    Dtype{"U32", "u4", 32, {}, widen<uint32_t>},
    Dtype{"I64", "i8", 64, {}, widen<int64_t, as_exact_number<int64_t>>},
    Dtype{"U64", "u8", 64, {}, widen<uint64_t, as_exact_number<uint64_t>>},
    Dtype{"F8_E8M0", "", 8, {}, nullptr},
    Dtype{"F6_E2M3", "", 6, {}, nullptr},
    Dtype{"F6_E3M2", "", 6, {}, nullptr},
    Dtype{"F4", "", 4, {}, nullptr},
};

template <class Key, class Field>
const Dtype* find(Key key, Field Dtype::* field) {
  const auto* found = std::ranges::find(dtypes, key, field);
  return found == dtypes.end() ? nullptr : found;
}

}  // namespace

const Dtype* find_npy_dtype(std::string_view code) { return code.empty() ? nullptr : find(code, &Dtype::npy); }

const Dtype& dtype_named(std::string_view name) {
  const Dtype* dtype = find(name, &Dtype::name);
  if (dtype == nullptr) fail(LACUNA_NOT_SUPPORTED, "the dtype ", quote(name), " is not known");
  return *dtype;
}

const Dtype& dtype_of(lacuna_type type, const char* argument) {
  const Dtype* dtype = type == lacuna_type{} ? nullptr : find(type, &Dtype::type);
  if (dtype == nullptr) refuse_enum(argument, type, "lacuna_type");
  return *dtype;
}

void require_numbers(const Dtype& dtype) {
  if (dtype.widen == nullptr) fail(LACUNA_NOT_SUPPORTED, "its dtype is ", dtype.name, ", which can only be copied");
}

}  // namespace lacuna::io
