// CSR and blocked-ELL arrays after the API has checked them. A batch that is broadcast has batch strides of 0.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/problem.hpp"

namespace lacuna {

// Offsets or indices, which read as if they counted from 0.
struct Indices {
  std::byte* data = nullptr;
  bool wide = false;  // 64 bits
  int32_t base = 0;
  int64_t batch_stride = 0;

  [[nodiscard]] LACUNA_HOST_DEVICE int bytes() const { return wide ? 8 : 4; }

  [[nodiscard]] LACUNA_HOST_DEVICE int64_t stored(int64_t item, int64_t place) const {
    place += item * batch_stride;
    return wide ? reinterpret_cast<const int64_t*>(data)[place] : reinterpret_cast<const int32_t*>(data)[place];
  }

  [[nodiscard]] LACUNA_HOST_DEVICE int64_t at(int64_t item, int64_t place) const { return stored(item, place) - base; }

  [[nodiscard]] LACUNA_HOST_DEVICE bool is_within(int64_t stored_index, int64_t extent) const {
    return stored_index >= base && stored_index < extent + base;
  }

  LACUNA_HOST_DEVICE void set(int64_t item, int64_t place, int64_t index) const {
    place += item * batch_stride;
    if (wide) {
      reinterpret_cast<int64_t*>(data)[place] = index + base;
    } else {
      reinterpret_cast<int32_t*>(data)[place] = static_cast<int32_t>(index + base);
    }
  }
};

inline constexpr int64_t largest_block = int64_t{1} << 24;

// The stored index of an empty slot, whatever the base.
inline constexpr int64_t empty_slot = -1;

// A matrix's skew is told by its heaviest band: the most entries in so many rows, from a multiple of this on.
inline constexpr int64_t census_rows = 32;

// Without entries, no array may be read.
struct Csr {
  Indices offsets;
  Indices indices;
  View values;  // one row; absent if all are ones
  int64_t entries = 0;
  int64_t heaviest_band = 0;  // 0 unless optimising found it; only speed depends on it

  // Then `entries` counts those of all batch items.
  [[nodiscard]] bool is_stacked() const { return offsets.batch_stride != 0 && indices.batch_stride == 0; }
};

struct BlockedEll {
  Indices indices;
  View values;  // row-major, with width * block_size columns; absent if all are ones
  int64_t block_size = 1;
  int64_t width = 0;
};

using CsrProduct = Product<Csr>;
using BlockedEllProduct = Product<BlockedEll>;

}  // namespace lacuna
