// Dense matrices that own their memory, and access to views on the host.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>

#include "common/device.hpp"
#include "common/numbers.hpp"

namespace lacuna::clients {

// From the first element to the end of the last.
int64_t span_bytes(const lacuna_dense& view);

// An axis of extent 1 is broadcast.
std::byte* address(const lacuna_dense& view, int64_t item, int64_t row, int64_t col);
// Honours the view's conjugate flag.
Complex get(const lacuna_dense& view, int64_t item, int64_t row, int64_t col);
void set(const lacuna_dense& view, int64_t item, int64_t row, int64_t col, Complex value);

// Its memory ends with its last element. An absent matrix has no buffer.
struct Matrix {
  Buffer buffer;
  lacuna_dense view{};

  [[nodiscard]] const lacuna_dense* view_if_present() const { return buffer ? &view : nullptr; }
};

// Uninitialised, and starting misalignment elements past an aligned address. The layout's own data is ignored.
Matrix host_matrix(Device& device, const lacuna_dense& layout, int64_t misalignment = 0);
Matrix device_matrix(Device& device, const lacuna_dense& layout, int64_t misalignment = 0);

// From either side, with the same strides, padding and misalignment.
Matrix copy_to_device(Device& device, const Matrix& matrix);
Matrix copy_to_host(Device& device, const lacuna_dense& view);

}  // namespace lacuna::clients
