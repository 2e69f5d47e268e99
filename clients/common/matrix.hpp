// Dense matrices that own their memory, and access to views on the host.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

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

// So many columns of one item, from this one on. A single column is broadcast, and so stays.
lacuna_dense columns_of(lacuna_dense view, int64_t item, int64_t first, int64_t count);

// A type of that size, for views of indices.
constexpr lacuna_type carrier_of(lacuna_index_type type) { return type == LACUNA_INDEX_I64 ? LACUNA_F64 : LACUNA_I32; }
int64_t load_index(lacuna_index_type type, const void* indices, int64_t at = 0);
void store_index(lacuna_index_type type, void* indices, int64_t at, int64_t value);
Buffer uploaded_indices(Device& device, lacuna_index_type type, const std::vector<int64_t>& indices);

// Visits the padding between the elements, in order. Returns false, and visits nothing, if the axes overlap or
// interleave.
bool for_each_gap(const lacuna_dense& view, const std::function<void(std::byte* first, int64_t bytes)>& visit);

// Its memory ends with its last element. An absent matrix has no buffer.
struct Matrix {
  Buffer buffer;
  lacuna_dense view = lacuna_row_major(nullptr, LACUNA_F32, 0, 0, 0);

  [[nodiscard]] const lacuna_dense* view_if_present() const { return buffer ? &view : nullptr; }
};

// Uninitialised, and starting misalignment elements past an aligned address. The layout's own data is ignored.
Matrix host_matrix(Device& device, const lacuna_dense& layout, int64_t misalignment = 0);
Matrix device_matrix(Device& device, const lacuna_dense& layout, int64_t misalignment = 0);

// From either side, with the same strides and padding; the first keeps the misalignment too.
Matrix copy_to_device(Device& device, const Matrix& matrix);
Matrix copy_to_host(Device& device, const lacuna_dense& view);

// Of a view on the host. The second moves batch items that overlap apart, so that each can be pruned in its own way.
Matrix copy_on_host(Device& device, const lacuna_dense& view, int64_t misalignment = 0);
Matrix separate_items(Device& device, const lacuna_dense& view, int64_t misalignment = 0);

}  // namespace lacuna::clients
