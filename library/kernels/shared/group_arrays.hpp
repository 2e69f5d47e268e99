#pragma once

#include <algorithm>

#include "formats/compact.hpp"

namespace lacuna {

// The scales and the zero points of a quantised matrix, which are indexed alike.
struct GroupArrays {
  const std::byte* scales;
  const std::byte* zero_points;
  int64_t batch_stride;
  int row_stride;
  int group_bits;
  int scale_bytes;
};

inline GroupArrays group_arrays_of(const Compact& a) {
  return {.scales = a.scales.data,
          .zero_points = a.zero_points.data,
          .batch_stride = a.scales.batch_stride,
          .row_stride = static_cast<int>(a.scales.row_stride),
          .group_bits = std::min(a.group_bits, 31),
          .scale_bytes = size_of(a.scales.type)};
}

}  // namespace lacuna
