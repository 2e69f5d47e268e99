// The arrays that operands consist of, after the API has checked their extents.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>

#include "common/host_device.hpp"

namespace lacuna {

// A dense operand whose extents are the problem's. An axis of extent 1, or one that is broadcast, has stride 0.
struct View {
  std::byte* data = nullptr;  // null if the operand is absent
  lacuna_type type = LACUNA_F32;
  bool conjugate = false;
  int64_t row_stride = 0;  // strides count elements
  int64_t col_stride = 0;
  int64_t batch_stride = 0;

  [[nodiscard]] LACUNA_HOST_DEVICE int64_t index(int64_t item, int64_t row, int64_t col) const {
    return item * batch_stride + row * row_stride + col * col_stride;
  }
};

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

  // For what nobody has validated: one below the base becomes huge, so that one comparison checks both ends.
  [[nodiscard]] LACUNA_HOST_DEVICE uint64_t from_base(int64_t stored_index) const {
    return static_cast<uint64_t>(stored_index) - base;
  }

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

// The stored index of an empty slot, whatever the base.
inline constexpr int64_t empty_slot = -1;

}  // namespace lacuna
