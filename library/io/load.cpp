// From a file's tensor to a matrix on a device.
#include "common/structs.hpp"
#include "formats/formats.hpp"
#include "io/compact.hpp"
#include "io/export.hpp"
#include "io/file.hpp"
#include "io/reorder.hpp"
#include "io/staging.hpp"

namespace lacuna::io {
namespace {

void expand(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const Dtype& dtype,
            const lacuna_dense& dense) {
  const Staged staged = stage(handle, tensor, shard, dtype);
  succeed(lacuna_sparse_to_dense(handle, staged.wrapped.get(), &dense));
  succeed(lacuna_synchronize(handle));
}

// The stored weights of a shard of a compact tensor, as a CSR tensor in memory, which loads in any type and format.
struct Unpacked {
  Unpacked(const Tensor& compact, const Shard& part) {
    lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
    conversion.keep_zeros = compact.is_quantized() ? 0 : 1;
    const Sparse rows =
        convert(host.get(), stage(host.get(), compact, part, staging_dtype(compact)).wrapped.get(), conversion);
    exported = export_sparse(host.get(), compact.name, rows.get(), true);
    shard = shard_of(exported.tensor, nullptr);
  }

  Handle host = make_host_handle();
  Exported exported;
  Shard shard;
};

template <class Output>
void check_shape(const char* name, const Output& output, const Shard& shard) {
  const auto& [rows, cols] = shard.window;
  if (output.rows != rows.count || output.cols != cols.count) {
    fail(LACUNA_INVALID_SIZE, name, " is ", output.rows, " x ", output.cols, ", but must be ", rows.count, " x ",
         cols.count);
  }
  if (output.batch_count != shard.items.count) {
    fail(LACUNA_INVALID_SIZE, name, ".batch_count is ", output.batch_count, ", but must be ", shard.items.count);
  }
}

// Whatever can fail in the file has passed before the first element of dense is written.
void load_dense(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const lacuna_dense& dense) {
  const Lines lines = lines_of(lacuna_batched(dense, 1, 0));
  check_shape("dense", dense, shard);
  const Dtype& dtype = dtype_of(dense.type, "dense.type");
  if (tensor.is_compact() && &dtype != &staging_dtype(tensor)) {
    const Unpacked plain(tensor, shard);
    return expand(handle, plain.exported.tensor, plain.shard, dtype, dense);
  }
  if (tensor.format != LACUNA_FORMAT_DENSE) return expand(handle, tensor, shard, dtype, dense);
  std::vector<std::byte> elements = read_window(tensor.values(), tensor.cols(), shard.window, dtype);
  if (lines.are_columns) elements = from_fortran_order(elements.data(), {dense.cols, dense.rows}, dtype.bytes());
  copy_to_lines(handle, elements, lines);
}

// Wrapping lets rows and items overlap, since a product only reads them.
void check_in_order(const char* name, const lacuna_2_4& arrays, int64_t length, int64_t row_stride,
                    int64_t batch_stride) {
  if (arrays.rows == 0 || length == 0) return;
  const bool rows_overlap = arrays.rows > 1 && row_stride < length;
  if (rows_overlap || (arrays.batch_count > 1 && batch_stride < (arrays.rows - 1) * row_stride + length)) {
    fail(LACUNA_INVALID_SIZE, "the rows or the batch items of arrays.", name, " overlap or interleave");
  }
}

void load_2_4(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const lacuna_2_4& arrays) {
  if (tensor.format != LACUNA_FORMAT_2_4) fail(LACUNA_NOT_SUPPORTED, "it is not stored as 2:4");
  if (tensor.is_quantized()) fail(LACUNA_NOT_SUPPORTED, "it is quantised, so lacuna_load_compact loads its arrays");
  check_shape("arrays", arrays, shard);
  if (arrays.exponent != 0) fail(LACUNA_INVALID_VALUE, "arrays.exponent is ", arrays.exponent, ", but must be 0");
  lacuna_sparse wrapped = nullptr;
  succeed(lacuna_sparse_wrap_2_4(handle, &arrays, &wrapped));  // which checks the pointers and the strides
  lacuna_sparse_destroy(wrapped);
  check_in_order("values", arrays, values_per_row(arrays.cols), arrays.values_row_stride, arrays.values_batch_stride);
  check_in_order("positions", arrays, position_bytes_per_row(arrays.cols), arrays.positions_row_stride,
                 arrays.positions_batch_stride);
  copy_2_4(handle, tensor, shard, arrays);
}

void load_compact(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const lacuna_compact& arrays) {
  CompactShard compact(tensor, shard);
  const lacuna_compact stored = compact.describe(dtype_of(arrays.type, "arrays.type"));
  check_shape("arrays", arrays, shard);
  const auto require_same = [](const char* field, int64_t given, int64_t needed) {
    if (given != needed) fail(LACUNA_INVALID_VALUE, "arrays.", field, " is ", given, ", but must be ", needed);
  };
  require_same("format", arrays.format, stored.format);
  require_same("codes", arrays.codes, stored.codes);
  if (tensor.is_quantized()) require_same("group_size", arrays.group_size, stored.group_size);
  if (tensor.format == LACUNA_FORMAT_BITMAP) require_same("entries", arrays.entries, stored.entries);
  if (arrays.zero_points != nullptr && !tensor.quantization.has_zero_points) {
    fail(LACUNA_INVALID_VALUE, "arrays.zero_points is set, but it has none");
  }
  lacuna_sparse wrapped = nullptr;
  succeed(lacuna_sparse_wrap_compact(handle, &arrays, &wrapped));  // which checks the types and most pointers
  lacuna_sparse_destroy(wrapped);
  const CompactBytes bytes = std::move(compact).read(arrays);
  if (arrays.zero_points == nullptr && !bytes.zero_points.empty()) {
    fail(LACUNA_INVALID_POINTER, "arrays.zero_points is NULL, but it has zero points");
  }
  const auto copy = [handle](const void* to, const Bytes& from) {
    // An empty matrix needs no array, not even for its one offset.
    if (to != nullptr && !from.empty()) succeed(lacuna_copy(handle, const_cast<void*>(to), from.data(), from.size()));
  };
  copy(arrays.values, bytes.values);
  copy(arrays.pattern, bytes.pattern);
  copy(arrays.offsets, bytes.offsets);
  copy(arrays.scales, bytes.scales);
  copy(arrays.zero_points, bytes.zero_points);
}

const Dtype& dtype_to_load(const Tensor& tensor, lacuna_type type) {
  if (type != lacuna_type{}) return dtype_of(type, "type");
  const Dtype& stored = tensor.dtype();
  if (stored.type == lacuna_type{}) {
    fail(LACUNA_NOT_SUPPORTED, "its dtype is ", stored.name, ", which is no lacuna_type: ask for one");
  }
  return stored;
}

lacuna_conversion conversion_to_apply(const Tensor& tensor, const lacuna_conversion* given) {
  if (given != nullptr) return read_struct(given, "conversion");
  if (tensor.format == LACUNA_FORMAT_DENSE) return lacuna_default_conversion(LACUNA_FORMAT_CSR);
  lacuna_conversion conversion = plain_copy(tensor.format);
  if (tensor.is_quantized()) conversion.keep_zeros = 1;  // and with them the codes
  return conversion;
}

lacuna_sparse load_sparse(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const Dtype& dtype,
                          const lacuna_conversion* given) {
  const lacuna_conversion conversion = conversion_to_apply(tensor, given);
  if (tensor.is_compact()) {
    if (given != nullptr && (tensor.is_quantized() || !has_compact_form(dtype.type))) {
      const Unpacked plain(tensor, shard);
      return load_sparse(handle, plain.exported.tensor, plain.shard, dtype, given);
    }
    return convert(handle, stage(handle, tensor, shard, dtype).wrapped.get(), conversion).release();
  }
  // Compressing a dense matrix is the fast way to 2:4, and the one that gives FP8 the device's encoding.
  const bool stays_2_4 = tensor.format == LACUNA_FORMAT_2_4 && conversion.format == LACUNA_FORMAT_2_4;
  if (tensor.format != LACUNA_FORMAT_DENSE && !stays_2_4) {
    return convert(handle, stage(handle, tensor, shard, dtype).wrapped.get(), conversion).release();
  }
  const auto& [rows, cols] = shard.window;
  const int64_t item = rows.count * cols.count;
  const Memory memory = stays_2_4
                            ? allocate(handle, shard.items.count * item * dtype.bytes())
                            : move_to_device(handle, read_window(tensor.values(), tensor.cols(), shard.window, dtype));
  const lacuna_dense dense = lacuna_batched(
      lacuna_row_major(memory.get(), dtype.type, rows.count, cols.count, cols.count), shard.items.count, item);
  if (stays_2_4) expand(handle, tensor, shard, dtype, dense);
  lacuna_sparse sparse = nullptr;
  succeed(lacuna_sparse_convert_dense(handle, &dense, &conversion, &sparse));
  return sparse;
}

template <class Load>
lacuna_status with_shard(lacuna_handle handle, lacuna_file file, const char* name, const lacuna_shard* shard,
                         const Load& load) {
  return guarded([&] {
    required(handle, "handle");
    const Tensor& tensor = required(file, "file").find(name);
    within(file->place_of(tensor), [&] { load(tensor, shard_of(tensor, shard)); });
  });
}

}  // namespace
}  // namespace lacuna::io

using namespace lacuna;
using namespace lacuna::io;

lacuna_status lacuna_load_dense(lacuna_handle handle, lacuna_file file, const char* name, const lacuna_shard* shard,
                                const lacuna_dense* dense) {
  return with_shard(handle, file, name, shard, [&](const Tensor& tensor, const Shard& part) {
    load_dense(handle, tensor, part, read_struct(dense, "dense"));
  });
}

lacuna_status lacuna_load_sparse(lacuna_handle handle, lacuna_file file, const char* name, const lacuna_shard* shard,
                                 lacuna_type type, const lacuna_conversion* conversion, lacuna_sparse* sparse) {
  return with_shard(handle, file, name, shard, [&](const Tensor& tensor, const Shard& part) {
    lacuna_sparse& loaded = required(sparse, "sparse");
    loaded = load_sparse(handle, tensor, part, dtype_to_load(tensor, type), conversion);
  });
}

lacuna_status lacuna_load_2_4(lacuna_handle handle, lacuna_file file, const char* name, const lacuna_shard* shard,
                              const lacuna_2_4* arrays) {
  return with_shard(handle, file, name, shard, [&](const Tensor& tensor, const Shard& part) {
    load_2_4(handle, tensor, part, read_struct(arrays, "arrays"));
  });
}

lacuna_status lacuna_file_get_compact(lacuna_file file, const char* name, const lacuna_shard* shard, lacuna_type type,
                                      lacuna_compact* arrays) {
  return guarded([&] {
    const Tensor& tensor = required(file, "file").find(name);
    within(file->place_of(tensor), [&] {
      write_struct(arrays, CompactShard(tensor, shard_of(tensor, shard)).describe(dtype_to_load(tensor, type)),
                   "arrays");
    });
  });
}

lacuna_status lacuna_load_compact(lacuna_handle handle, lacuna_file file, const char* name, const lacuna_shard* shard,
                                  const lacuna_compact* arrays) {
  return with_shard(handle, file, name, shard, [&](const Tensor& tensor, const Shard& part) {
    load_compact(handle, tensor, part, read_struct(arrays, "arrays"));
  });
}
