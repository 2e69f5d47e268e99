#include "io/export.hpp"

#include <algorithm>
#include <limits>

#include "formats/formats.hpp"
#include "io/compact.hpp"
#include "io/failure.hpp"
#include "io/positions.hpp"
#include "io/reorder.hpp"

namespace lacuna::io {
namespace {

// The rows of each batch item in turn. Strides count elements.
Array strided_array(lacuna_handle handle, const Dtype& dtype, const Shape& shape, const void* data, int64_t row_stride,
                    int64_t batch_stride) {
  const int64_t bytes = element_count(shape) * dtype.bytes();
  if (data == nullptr) return {"", &dtype, shape, memory_source(std::vector<std::byte>(bytes))};  // nothing is stored
  const Lines first{const_cast<void*>(data), shape.size() == 1 ? 1 : shape[shape.size() - 2],
                    shape.back() * dtype.bytes(), row_stride * dtype.bytes()};
  const auto read = [handle, first, pitch = batch_stride * dtype.bytes()](int64_t offset, int64_t size, std::byte* to) {
    const int64_t item_bytes = first.count * first.bytes;
    for (int64_t at = offset; at < offset + size;) {
      Lines item = first;
      item.data = static_cast<std::byte*>(first.data) + at / item_bytes * pitch;
      const int64_t piece = std::min(item_bytes - at % item_bytes, offset + size - at);
      device_source(handle, item).read(at % item_bytes, piece, to + (at - offset));
      at += piece;
    }
  };
  return {"", &dtype, shape, make_source(bytes, read)};
}

Array flat_array(lacuna_handle handle, const Dtype& dtype, int64_t length, const void* data) {
  return strided_array(handle, dtype, {length}, data, length, 0);
}

Array gapless_array(lacuna_handle handle, const Dtype& dtype, const Shape& shape, const void* data) {
  Array array = flat_array(handle, dtype, element_count(shape), data);
  array.shape = shape;
  return array;
}

// Files hold FP8 in the encoding that the matrix was made from, and not in the device's.
lacuna_2_4 compress_again(lacuna_handle handle, lacuna_sparse sparse, const lacuna_sparse_info& info, Memory& memory) {
  const int64_t item = info.rows * info.cols;
  const Memory expanded = allocate(handle, info.batch_count * item * lacuna_type_size(info.type));
  const lacuna_dense dense = lacuna_batched(
      lacuna_row_major(expanded.get(), info.type, info.rows, info.cols, info.cols), info.batch_count, item);
  succeed(lacuna_sparse_to_dense(handle, sparse, &dense));
  lacuna_2_4 arrays = lacuna_2_4_shape(info.type, info.rows, info.cols);
  arrays.batch_count = info.batch_count;
  size_t bytes = 0;
  succeed(lacuna_2_4_bytes(&arrays, LACUNA_PACKING_TIGHT, &bytes));
  memory = allocate(handle, bytes);
  succeed(lacuna_2_4_place(&arrays, LACUNA_PACKING_TIGHT, memory.get()));
  succeed(lacuna_2_4_compress(handle, &dense, LACUNA_PRUNE_STRIP, &arrays, nullptr));
  succeed(lacuna_synchronize(handle));
  return arrays;
}

// Nothing has checked the positions of a wrapped matrix.
Source checked_positions(const Array& positions) {
  return make_source(positions.source.size, [positions](int64_t offset, int64_t bytes, std::byte* to) {
    positions.source.read(offset, bytes, to);
    const int64_t bad = first_bad_positions(to, bytes);
    if (bad < bytes) {
      fail(LACUNA_INVALID_VALUE, "the positions in row ", (offset + bad) / positions.shape.back(), " do not ascend");
    }
  });
}

std::vector<Array> arrays_of(lacuna_handle handle, const Tensor& tensor, const lacuna_2_4& arrays) {
  Array positions =
      strided_array(handle, dtype_named("U8"), tensor.batched({arrays.rows, position_bytes_per_row(arrays.cols)}),
                    arrays.positions, arrays.positions_row_stride, arrays.positions_batch_stride);
  positions.source = checked_positions(positions);
  return {
      strided_array(handle, dtype_of(arrays.type, "type"), tensor.batched({arrays.rows, values_per_row(arrays.cols)}),
                    arrays.values, arrays.values_row_stride, arrays.values_batch_stride),
      positions};
}

// A conversion stacks the items of a batch as one tall matrix, and so does the file.
std::vector<Array> arrays_of(lacuna_handle handle, const Tensor& /*tensor*/, const lacuna_csr& arrays) {
  return {
      flat_array(handle, dtype_of(arrays.type, "type"), arrays.entries, arrays.values),
      flat_array(handle, dtype_of_indices(arrays.index_type), arrays.entries, arrays.indices),
      flat_array(handle, dtype_of_indices(arrays.offset_type), arrays.batch_count * arrays.rows + 1, arrays.offsets)};
}

std::vector<Array> arrays_of(lacuna_handle handle, const Tensor& tensor, const lacuna_blocked_ell& arrays) {
  const Shape slots = tensor.batched({ceil_div(arrays.rows, arrays.block_size), arrays.width});
  const Shape values = tensor.batched({arrays.rows, arrays.width * arrays.block_size});
  return {strided_array(handle, dtype_of(arrays.type, "type"), values, arrays.values, values.back(),
                        arrays.values_batch_stride),
          strided_array(handle, dtype_of_indices(arrays.index_type), slots, arrays.indices, slots.back(),
                        arrays.indices_batch_stride)};
}

Source checked_scales(const Array& scales) {
  return make_source(scales.source.size, [scales](int64_t offset, int64_t bytes, std::byte* to) {
    scales.source.read(offset, bytes, to);
    const int64_t size = scales.dtype->bytes();
    const int64_t bad = first_beyond(*scales.dtype, {to, to + bytes}, std::numeric_limits<double>::max());
    if (bad < bytes / size) {
      fail(LACUNA_INVALID_VALUE, "a scale in row ", (offset / size + bad) / scales.shape.back(), " is not finite");
    }
  });
}

// A wrapped bitmap may have more values than its offsets cover, at either end, and a file has none such.
std::vector<Array> bitmap_arrays(lacuna_handle handle, const lacuna_compact& arrays, const Dtype& dtype, Array mask) {
  const int64_t last = arrays.batch_count * arrays.rows * ceil_div<int64_t>(arrays.cols, segment_cols);
  Array offsets = flat_array(handle, dtype_of_indices(arrays.offset_type), last + 1, arrays.offsets);
  Integers shifted(offsets);
  shifted.read({0, last + 1});
  const Range used{last == 0 ? 0 : shifted[0], shifted[last] - shifted[0]};
  for (int64_t i = last; i >= 0; --i) shifted.set(i, shifted[i] - shifted[0]);
  offsets.source = memory_source(shifted.release());
  const std::byte* values = static_cast<std::byte*>(arrays.values) + used.first * dtype.bytes();
  return {flat_array(handle, dtype, used.count, values), std::move(mask), std::move(offsets)};
}

std::vector<Array> arrays_of(lacuna_handle handle, const Tensor& tensor, const lacuna_compact& arrays) {
  const Quantization& quantization = tensor.quantization;
  const auto rows_of = [&](const Dtype& dtype, int64_t length, const void* data) {
    return gapless_array(handle, dtype, tensor.batched({arrays.rows, length}), data);
  };
  const Dtype& dtype = tensor.is_quantized() ? dtype_of_codes(arrays.codes) : dtype_of(arrays.type, "type");
  const Array pattern = rows_of(dtype_named("U8"), position_bytes_per_row(arrays.cols), arrays.pattern);
  std::vector<Array> all =
      arrays.format == LACUNA_FORMAT_BITMAP
          ? bitmap_arrays(handle, arrays, dtype, pattern)
          : std::vector{rows_of(dtype, stored_length(quantization, arrays.cols), arrays.values), pattern};
  if (!tensor.is_quantized()) return all;
  const int64_t groups = group_count(quantization, arrays.cols);
  all.push_back(rows_of(dtype_of(arrays.scale_type, "scale_type"), groups, arrays.scales));
  all.back().source = checked_scales(all.back());
  if (quantization.has_zero_points) all.push_back(rows_of(dtype_named("I8"), groups, arrays.zero_points));
  return all;
}

}  // namespace

Exported export_dense(lacuna_handle handle, const std::string& name, const lacuna_dense& dense) {
  const Lines lines = lines_of(dense);
  Array array{name, &dtype_of(dense.type, "dense.type"), {dense.rows, dense.cols}, device_source(handle, lines)};
  if (lines.are_columns) {
    array.source = memory_source(from_fortran_order(array.source.all().data(), array.shape, array.dtype->bytes()));
  }
  return {dense_tensor(std::move(array)), {}, {}};
}

Exported export_sparse(lacuna_handle handle, const std::string& name, lacuna_sparse sparse, bool as_batch) {
  lacuna_sparse_info info = lacuna_empty_sparse_info();
  succeed(lacuna_sparse_get_info(sparse, &info));
  Tensor matrix;
  matrix.shape = {info.rows, info.cols};
  if (as_batch || info.batch_count != 1) {
    matrix.shape.insert(matrix.shape.begin(), info.batch_count);
    matrix.batch_rank = 1;
  }
  Exported exported;
  const auto export_arrays = [&](const auto& arrays) {
    exported.tensor =
        sparse_tensor(name, info.format, matrix.shape, arrays_of(handle, matrix, arrays), matrix.quantization);
    exported.tensor.batch_rank = matrix.batch_rank;
  };
  if (info.format == LACUNA_FORMAT_BITMAP || info.codes != LACUNA_CODES_NONE) {
    succeed(lacuna_sparse_validate(handle, sparse, nullptr));
    lacuna_compact arrays = lacuna_empty_compact();
    succeed(lacuna_sparse_get_compact(sparse, &arrays));
    if (info.codes != LACUNA_CODES_NONE) {
      matrix.quantization = {arrays.codes, arrays.type, arrays.group_size, arrays.zero_points != nullptr};
    }
    export_arrays(arrays);
    return exported;
  }
  if (info.format == LACUNA_FORMAT_2_4) {
    lacuna_2_4 arrays = lacuna_empty_2_4();
    succeed(lacuna_sparse_get_2_4(sparse, &arrays));
    export_arrays(arrays.exponent == 0 ? arrays : compress_again(handle, sparse, info, exported.memory));
    return exported;
  }
  // The copy has values, base 0, ascending indices and no repeats, whatever the caller's arrays have.
  exported.copy = convert(handle, sparse, plain_copy(info.format));
  if (info.format == LACUNA_FORMAT_CSR) {
    lacuna_csr arrays = lacuna_empty_csr();
    succeed(lacuna_sparse_get_csr(exported.copy.get(), &arrays));
    export_arrays(arrays);
  } else {
    lacuna_blocked_ell arrays = lacuna_empty_blocked_ell();
    succeed(lacuna_sparse_get_blocked_ell(exported.copy.get(), &arrays));
    export_arrays(arrays);
    exported.tensor.block_size = arrays.block_size;
  }
  return exported;
}

}  // namespace lacuna::io
