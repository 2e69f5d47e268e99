#include "common/matrix.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace lacuna::clients {
namespace {

struct Axis {
  int64_t stride;
  int64_t extent;
};

Matrix place(Buffer buffer, const lacuna_dense& layout, int64_t lead_bytes) {
  Matrix matrix{std::move(buffer), layout};
  matrix.view.data = matrix.buffer.get() + lead_bytes;
  return matrix;
}

}  // namespace

int64_t span_bytes(const lacuna_dense& view) {
  if (view.rows <= 0 || view.cols <= 0 || view.batch_count <= 0) return 0;
  const int64_t last = ((view.batch_count - 1) * view.batch_stride) + ((view.rows - 1) * view.row_stride) +
                       ((view.cols - 1) * view.col_stride);
  return (last + 1) * element_bytes(view.type);
}

std::byte* address(const lacuna_dense& view, int64_t item, int64_t row, int64_t col) {
  const int64_t index = (view.batch_count == 1 ? 0 : item * view.batch_stride) +
                        (view.rows == 1 ? 0 : row * view.row_stride) + (view.cols == 1 ? 0 : col * view.col_stride);
  return static_cast<std::byte*>(view.data) + (index * element_bytes(view.type));
}

Complex get(const lacuna_dense& view, int64_t item, int64_t row, int64_t col) {
  const Complex value = load(view.type, address(view, item, row, col));
  return view.conjugate != 0 ? std::conj(value) : value;
}

void set(const lacuna_dense& view, int64_t item, int64_t row, int64_t col, Complex value) {
  store(view.type, address(view, item, row, col), value);
}

lacuna_dense columns_of(lacuna_dense view, int64_t item, int64_t first, int64_t count) {
  view.data = address(view, item, 0, first);
  if (view.cols != 1) view.cols = count;
  return lacuna_batched(view, 1, 0);
}

int64_t load_index(lacuna_index_type type, const void* indices, int64_t at) {
  return type == LACUNA_INDEX_I64 ? static_cast<const int64_t*>(indices)[at] : static_cast<const int32_t*>(indices)[at];
}

void store_index(lacuna_index_type type, void* indices, int64_t at, int64_t value) {
  if (type == LACUNA_INDEX_I64) {
    static_cast<int64_t*>(indices)[at] = value;
  } else {
    static_cast<int32_t*>(indices)[at] = static_cast<int32_t>(value);
  }
}

Buffer uploaded_indices(Device& device, lacuna_index_type type, const std::vector<int64_t>& indices) {
  if (type == LACUNA_INDEX_I64) return uploaded(device, indices);
  return uploaded(device, std::vector<int32_t>(indices.begin(), indices.end()));
}

bool for_each_gap(const lacuna_dense& view, const std::function<void(std::byte* first, int64_t bytes)>& visit) {
  if (span_bytes(view) == 0) return true;
  std::array<Axis, 3> axes{
      {{view.col_stride, view.cols}, {view.row_stride, view.rows}, {view.batch_stride, view.batch_count}}};
  std::ranges::sort(axes, {}, &Axis::stride);

  int64_t run = 1;  // the axes that leave no gap merge into runs of this many elements
  int64_t span = 1;
  for (Axis& axis : axes) {
    if (axis.stride == 0) axis.extent = 1;
    if (axis.extent == 1) continue;
    if (axis.stride < span) return false;
    span += (axis.extent - 1) * axis.stride;
    if (axis.stride == run) run *= std::exchange(axis.extent, 1);
  }

  const int64_t size = element_bytes(view.type);
  const auto [inner, middle, outer] = axes;
  int64_t end = 0;
  for (int64_t i = 0; i < outer.extent; ++i) {
    for (int64_t j = 0; j < middle.extent; ++j) {
      for (int64_t l = 0; l < inner.extent; ++l) {
        const int64_t start = (i * outer.stride) + (j * middle.stride) + (l * inner.stride);
        if (start > end) visit(static_cast<std::byte*>(view.data) + (end * size), (start - end) * size);
        end = start + run;
      }
    }
  }
  return true;
}

Matrix host_matrix(Device& device, const lacuna_dense& layout, int64_t misalignment) {
  const int64_t lead_bytes = misalignment * element_bytes(layout.type);
  return place(device.allocate_on_host(lead_bytes + span_bytes(layout)), layout, lead_bytes);
}

Matrix device_matrix(Device& device, const lacuna_dense& layout, int64_t misalignment) {
  const int64_t lead_bytes = misalignment * element_bytes(layout.type);
  return place(device.allocate(lead_bytes + span_bytes(layout)), layout, lead_bytes);
}

Matrix copy_to_device(Device& device, const Matrix& matrix) {
  if (!matrix.buffer) return {{}, matrix.view};
  const int64_t lead_bytes = static_cast<std::byte*>(matrix.view.data) - matrix.buffer.get();
  Matrix copy = device_matrix(device, matrix.view, lead_bytes / element_bytes(matrix.view.type));
  device.copy(copy.view.data, matrix.view.data, span_bytes(matrix.view));
  return copy;
}

Matrix copy_to_host(Device& device, const lacuna_dense& view) {
  Matrix copy = host_matrix(device, view);
  device.copy(copy.view.data, view.data, span_bytes(view));
  return copy;
}

Matrix copy_on_host(Device& device, const lacuna_dense& view, int64_t misalignment) {
  Matrix copy = host_matrix(device, view, misalignment);
  std::memcpy(copy.view.data, view.data, static_cast<size_t>(span_bytes(view)));
  return copy;
}

Matrix separate_items(Device& device, const lacuna_dense& view, int64_t misalignment) {
  const int64_t item_bytes = span_bytes(lacuna_batched(view, 1, 0));
  const int64_t item_elements = item_bytes / element_bytes(view.type);
  if (view.batch_stride >= item_elements) return copy_on_host(device, view, misalignment);
  Matrix copy = host_matrix(device, lacuna_batched(view, view.batch_count, item_elements), misalignment);
  for (int64_t item = 0; item < view.batch_count; ++item) {
    std::memcpy(address(copy.view, item, 0, 0), address(view, item, 0, 0), static_cast<size_t>(item_bytes));
  }
  return copy;
}

}  // namespace lacuna::clients
