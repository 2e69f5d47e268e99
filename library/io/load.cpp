// From a file's tensor to a matrix on a device.
#include <algorithm>

#include "api/structs.hpp"
#include "io/file.hpp"
#include "io/reorder.hpp"
#include "io/staging.hpp"

namespace lacuna::io {
namespace {

void expand(lacuna_handle handle, const Tensor& tensor, const Window& window, const Dtype& dtype, lacuna_dense band) {
  // On the host, 2:4 goes a few rows at a time, which stay in the cache and add nothing to the peak of memory.
  const bool in_bands = tensor.format == LACUNA_FORMAT_2_4 && window.cols.count > 0 && is_host(handle);
  const int64_t height = in_bands ? chunk_bytes / (window.cols.count * dtype.bytes()) + 1 : window.rows.count;
  auto* const first = static_cast<std::byte*>(band.data);
  for (int64_t row = 0; row < window.rows.count; row += height) {
    band.data = first + row * band.row_stride * dtype.bytes();
    band.rows = std::min(height, window.rows.count - row);
    const Staged staged = stage(handle, tensor, {{window.rows.first + row, band.rows}, window.cols}, dtype);
    succeed(lacuna_sparse_to_dense(handle, staged.wrapped.get(), &band));
    succeed(lacuna_synchronize(handle));
  }
}

void load_dense(lacuna_handle handle, const Tensor& tensor, const Window& window, const lacuna_dense& dense) {
  const Lines lines = lines_of(dense);
  if (dense.rows != window.rows.count || dense.cols != window.cols.count) {
    fail(LACUNA_INVALID_SIZE, "dense is ", dense.rows, " x ", dense.cols, ", but must be ", window.rows.count, " x ",
         window.cols.count);
  }
  const Dtype& dtype = dtype_of(dense.type, "dense.type");
  if (tensor.format != LACUNA_FORMAT_DENSE) {
    expand(handle, tensor, window, dtype, dense);
  } else if (is_host(handle) && lines.is_contiguous() && !lines.are_columns) {
    read_window(tensor.values(), tensor.cols(), window, dtype, static_cast<std::byte*>(dense.data));
  } else {
    std::vector<std::byte> elements = read_window(tensor.values(), tensor.cols(), window, dtype);
    if (lines.are_columns) elements = from_fortran_order(elements.data(), {dense.cols, dense.rows}, dtype.bytes());
    copy_to_lines(handle, elements, lines);
  }
}

const Dtype& dtype_to_load(const Tensor& tensor, lacuna_type type) {
  if (type != lacuna_type{}) return dtype_of(type, "type");
  const Dtype& stored = *tensor.values().dtype;
  if (stored.type == lacuna_type{}) {
    fail(LACUNA_NOT_SUPPORTED, "its dtype is ", stored.name, ", which is no lacuna_type: ask for one");
  }
  return stored;
}

lacuna_conversion conversion_to_apply(const Tensor& tensor, const lacuna_conversion* given) {
  if (given != nullptr) return read_struct(given, "conversion");
  return tensor.format == LACUNA_FORMAT_DENSE ? lacuna_default_conversion(LACUNA_FORMAT_CSR)
                                              : plain_copy(tensor.format);
}

lacuna_sparse load_sparse(lacuna_handle handle, const Tensor& tensor, const Window& window, const Dtype& dtype,
                          const lacuna_conversion& conversion) {
  // Compressing a dense matrix is the fast way to 2:4, and the one that gives FP8 the device's encoding.
  const bool stays_2_4 = tensor.format == LACUNA_FORMAT_2_4 && conversion.format == LACUNA_FORMAT_2_4;
  if (tensor.format != LACUNA_FORMAT_DENSE && !stays_2_4) {
    return convert(handle, stage(handle, tensor, window, dtype).wrapped.get(), conversion).release();
  }
  const auto& [rows, cols] = window;
  const Memory memory = allocate(handle, rows.count * cols.count * dtype.bytes());
  const lacuna_dense dense = lacuna_row_major(memory.get(), dtype.type, rows.count, cols.count, cols.count);
  load_dense(handle, tensor, window, dense);
  lacuna_sparse sparse = nullptr;
  succeed(lacuna_sparse_convert_dense(handle, &dense, &conversion, &sparse));
  return sparse;
}

template <class Load>
lacuna_status with_window(lacuna_handle handle, lacuna_file file, const char* name, const lacuna_shard* shard,
                          const Load& load) {
  return guarded([&] {
    required(handle, "handle");
    const Tensor& tensor = required(file, "file").find(name);
    within(file->place_of(tensor), [&] { load(tensor, window_of(tensor, shard)); });
  });
}

}  // namespace
}  // namespace lacuna::io

using namespace lacuna;
using namespace lacuna::io;

lacuna_status lacuna_load_dense(lacuna_handle handle, lacuna_file file, const char* name, const lacuna_shard* shard,
                                const lacuna_dense* dense) {
  return with_window(handle, file, name, shard, [&](const Tensor& tensor, const Window& window) {
    load_dense(handle, tensor, window, read_struct(dense, "dense"));
  });
}

lacuna_status lacuna_load_sparse(lacuna_handle handle, lacuna_file file, const char* name, const lacuna_shard* shard,
                                 lacuna_type type, const lacuna_conversion* conversion, lacuna_sparse* sparse) {
  return with_window(handle, file, name, shard, [&](const Tensor& tensor, const Window& window) {
    lacuna_sparse& loaded = required(sparse, "sparse");
    loaded = load_sparse(handle, tensor, window, dtype_to_load(tensor, type), conversion_to_apply(tensor, conversion));
  });
}
