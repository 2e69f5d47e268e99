// Every element type, to and from double. Written apart from the library's conversions, so that each checks the other.
#pragma once

#include <lacuna/lacuna.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lacuna::clients {

using Complex = std::complex<double>;

inline constexpr std::array all_types{LACUNA_F16,          LACUNA_BF16,         LACUNA_F32,         LACUNA_F64,
                                      LACUNA_I8,           LACUNA_I32,          LACUNA_F8_E4M3,     LACUNA_F8_E5M2,
                                      LACUNA_F8_E4M3_FNUZ, LACUNA_F8_E5M2_FNUZ, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64};
inline constexpr std::array fp8_types{LACUNA_F8_E4M3, LACUNA_F8_E5M2, LACUNA_F8_E4M3_FNUZ, LACUNA_F8_E5M2_FNUZ};

constexpr bool is_fp8_type(lacuna_type type) { return type >= LACUNA_F8_E4M3 && type <= LACUNA_F8_E5M2_FNUZ; }
constexpr bool is_integer_type(lacuna_type type) { return type == LACUNA_I8 || type == LACUNA_I32; }
constexpr bool is_complex_type(lacuna_type type) { return type == LACUNA_COMPLEX_F32 || type == LACUNA_COMPLEX_F64; }

// The type of a complex number's parts; a real type itself.
constexpr lacuna_type real_type(lacuna_type type) {
  if (type == LACUNA_COMPLEX_F32) return LACUNA_F32;
  return type == LACUNA_COMPLEX_F64 ? LACUNA_F64 : type;
}

int64_t element_bytes(lacuna_type type);
// The inverse of lacuna_type_name.
std::optional<lacuna_type> type_named(std::string_view name);

double largest_finite(lacuna_type type);
// Rounding x to the type moves it by at most relative * |x| + absolute.
struct RoundingError {
  double relative;
  double absolute;
};
RoundingError rounding_error(lacuna_type type);

// To nearest, ties to even. Integers and FP8 saturate, the other types overflow to infinity.
double round_to(lacuna_type type, double value);

Complex load(lacuna_type type, const void* element);
// Rounds as round_to does. A real type drops the imaginary part.
void store(lacuna_type type, void* element, Complex value);
// The fast way to read many elements of a real type; stride counts elements.
void load_run(lacuna_type type, const void* first, int64_t stride, int64_t count, double* values);

}  // namespace lacuna::clients
