#include "io/device.hpp"

#include <algorithm>

#include "io/dtype.hpp"
#include "io/failure.hpp"

namespace lacuna::io {
namespace {

// Calls copy(memory, done, bytes) for each piece of the lines that this range of their packed bytes covers.
template <class Copy>
void for_each_piece(const Lines& lines, int64_t offset, int64_t bytes, const Copy& copy) {
  auto* const first = static_cast<std::byte*>(lines.data);
  if (lines.is_contiguous()) return copy(first + offset, 0, bytes);
  for (int64_t done = 0; done < bytes;) {
    const int64_t within_line = (offset + done) % lines.bytes;
    const int64_t piece = std::min(lines.bytes - within_line, bytes - done);
    copy(first + (offset + done) / lines.bytes * lines.pitch + within_line, done, piece);
    done += piece;
  }
}

}  // namespace

Handle make_host_handle() {
  lacuna_handle handle = nullptr;
  succeed(lacuna_create(&handle, LACUNA_DEVICE_HOST));
  return Handle(handle);
}

bool is_host(lacuna_handle handle) {
  lacuna_device_info info = lacuna_empty_device_info();
  succeed(lacuna_get_device_info(handle, &info));
  return info.device == LACUNA_DEVICE_HOST;
}

Memory allocate(lacuna_handle handle, int64_t bytes) {
  void* memory = nullptr;
  succeed(lacuna_allocate(handle, bytes, &memory));
  return {memory, [handle](void* allocated) { lacuna_free(handle, allocated); }};
}

Memory move_to_device(lacuna_handle handle, std::vector<std::byte> bytes) {
  if (is_host(handle)) {
    const auto owner = std::make_shared<std::vector<std::byte>>(std::move(bytes));
    return {owner, owner->data()};
  }
  Memory memory = allocate(handle, bytes.size());
  succeed(lacuna_copy(handle, memory.get(), bytes.data(), bytes.size()));
  return memory;
}

Sparse convert(lacuna_handle handle, lacuna_sparse sparse, const lacuna_conversion& conversion) {
  lacuna_sparse converted = nullptr;
  succeed(lacuna_sparse_convert(handle, sparse, &conversion, &converted));
  return Sparse(converted);
}

lacuna_conversion plain_copy(lacuna_format format) {
  lacuna_conversion conversion = lacuna_default_conversion(format);
  conversion.keep_zeros = format == LACUNA_FORMAT_2_4 ? 0 : 1;
  return conversion;
}

Lines lines_of(const lacuna_dense& dense) {
  const int64_t element = dtype_of(dense.type, "dense.type").bytes();
  if (dense.rows < 0 || dense.cols < 0) fail(LACUNA_INVALID_SIZE, "dense is ", dense.rows, " x ", dense.cols);
  if (dense.batch_count != 1) fail(LACUNA_INVALID_SIZE, "dense.batch_count is ", dense.batch_count, ", but must be 1");
  if (dense.conjugate != 0) fail(LACUNA_NOT_SUPPORTED, "dense.conjugate is set, but files hold plain matrices");
  if (dense.rows == 0 || dense.cols == 0) return {};
  if (dense.data == nullptr) fail(LACUNA_INVALID_POINTER, "dense.data is NULL");
  for (const bool by_columns : {false, true}) {
    const lacuna_dense view = by_columns ? lacuna_transposed(dense) : dense;
    const int64_t pitch = view.rows == 1 ? view.cols : view.row_stride;
    if ((view.cols > 1 && view.col_stride != 1) || pitch < view.cols) continue;
    if (pitch > INT64_MAX / element / view.rows) fail(LACUNA_INVALID_SIZE, "dense spans more than 2^63 bytes");
    return {dense.data, view.rows, view.cols * element, pitch * element, by_columns};
  }
  fail(LACUNA_NOT_SUPPORTED, "dense has the strides ", dense.row_stride, " and ", dense.col_stride,
       ", but must be row-major or column-major");
}

Source device_source(lacuna_handle handle, const Lines& lines) {
  return make_source(lines.count * lines.bytes, [handle, lines](int64_t offset, int64_t bytes, std::byte* to) {
    for_each_piece(lines, offset, bytes, [&](const std::byte* memory, int64_t done, int64_t piece) {
      succeed(lacuna_copy(handle, to + done, memory, piece));
    });
  });
}

void copy_to_lines(lacuna_handle handle, std::span<const std::byte> packed, const Lines& lines) {
  for_each_piece(lines, 0, packed.size(), [&](std::byte* memory, int64_t done, int64_t piece) {
    succeed(lacuna_copy(handle, memory, packed.data() + done, piece));
  });
}

}  // namespace lacuna::io
