// The rule by which lacuna_sparse_quantize chooses scales and codes.
#pragma once

#include <cfloat>

#include "formats/weights.hpp"

namespace lacuna::formats {

LACUNA_HOST_DEVICE int largest_code(lacuna_codes codes) {
  if (codes == LACUNA_CODES_E4M3) return 448;
  return codes == LACUNA_CODES_I4 ? 7 : 127;
}

// Of a group's values. It includes 0, which has to stay exact.
struct Range {
  float lowest = 0;
  float highest = 0;

  LACUNA_HOST_DEVICE void add(float value) {
    lowest = value < lowest ? value : lowest;
    highest = value > highest ? value : highest;
  }

  // The scale is rounded up, so that no value is clipped, and none of a tiny group is lost.
  [[nodiscard]] LACUNA_HOST_DEVICE Scaling scaling(const Compact& a) const {
    const int largest = largest_code(a.codes);
    const bool is_shifted = a.zero_points.data != nullptr;
    const double exact = is_shifted ? (double{highest} - lowest) / (2 * largest + 1)
                                    : double{highest > -lowest ? highest : -lowest} / largest;
    const uint32_t nearest = rounded_to(a.type, static_cast<float>(exact));
    const float scale = real_of(a.type, real_of(a.type, nearest) < exact ? nearest + 1 : nearest);
    if (!is_shifted || scale == 0) return {scale, 0};
    return {scale, saturate(-lowest / scale, 0, 2 * largest + 1) - largest - 1};
  }
};

// The nearest code, or the one before it where that would overflow the type.
LACUNA_HOST_DEVICE uint32_t code_for(const Compact& a, const Scaling& scaling, float value) {
  const float steps = value == 0 ? 0 : value / scaling.scale;
  const auto overflows = [&](uint32_t code) {
    return std::fabs(real_of(a.type, rounded_to(a.type, scaling.weight_of(a.codes, code)))) > FLT_MAX;
  };
  if (a.codes == LACUNA_CODES_E4M3) {
    const uint32_t code = encode(steps, minifloat_of(LACUNA_F8_E4M3));
    return overflows(code) ? code - 1 : code;
  }
  const int largest = largest_code(a.codes);
  int code = saturate(steps, -largest - 1 - scaling.zero_point, largest - scaling.zero_point) + scaling.zero_point;
  if (overflows(code)) code += value < 0 ? 1 : -1;
  return code & (2 * largest + 1);
}

}  // namespace lacuna::formats
