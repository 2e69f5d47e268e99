#include "io/export.hpp"

#include "common/problem.hpp"
#include "io/failure.hpp"
#include "io/reorder.hpp"
#include "io/staging.hpp"

namespace lacuna::io {
namespace {

Array flat_array(lacuna_handle handle, const Dtype& dtype, const Shape& shape, const void* data) {
  const int64_t bytes = element_count(shape) * dtype.bytes();
  if (data == nullptr) return {"", &dtype, shape, memory_source(std::vector<std::byte>(bytes))};  // nothing is stored
  return {"", &dtype, shape, device_source(handle, {const_cast<void*>(data), 1, bytes})};
}

Array strided_array(lacuna_handle handle, const Dtype& dtype, const Shape& shape, void* data, int64_t row_stride) {
  return {"", &dtype, shape,
          device_source(handle, {data, shape[0], shape[1] * dtype.bytes(), row_stride * dtype.bytes()})};
}

const Dtype& dtype_of_indices(lacuna_index_type type) { return dtype_named(type == LACUNA_INDEX_I32 ? "I32" : "I64"); }

// Files hold FP8 in the encoding that the matrix was made from, and not in the device's.
lacuna_2_4 compress_again(lacuna_handle handle, lacuna_sparse sparse, const lacuna_sparse_info& info, Memory& memory) {
  const Memory expanded = allocate(handle, info.rows * info.cols * lacuna_type_size(info.type));
  const lacuna_dense dense = lacuna_row_major(expanded.get(), info.type, info.rows, info.cols, info.cols);
  succeed(lacuna_sparse_to_dense(handle, sparse, &dense));
  lacuna_2_4 arrays = lacuna_2_4_shape(info.type, info.rows, info.cols);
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
      fail(LACUNA_INVALID_VALUE, "the positions in row ", (offset + bad) / positions.shape[1], " do not ascend");
    }
  });
}

std::vector<Array> arrays_of(lacuna_handle handle, const lacuna_2_4& arrays) {
  Array positions = strided_array(handle, dtype_named("U8"), {arrays.rows, position_bytes_per_row(arrays.cols)},
                                  arrays.positions, arrays.positions_row_stride);
  positions.source = checked_positions(positions);
  return {strided_array(handle, dtype_of(arrays.type, "type"), {arrays.rows, values_per_row(arrays.cols)},
                        arrays.values, arrays.values_row_stride),
          positions};
}

std::vector<Array> arrays_of(lacuna_handle handle, const lacuna_csr& arrays) {
  return {flat_array(handle, dtype_of(arrays.type, "type"), {arrays.entries}, arrays.values),
          flat_array(handle, dtype_of_indices(arrays.index_type), {arrays.entries}, arrays.indices),
          flat_array(handle, dtype_of_indices(arrays.offset_type), {arrays.rows + 1}, arrays.offsets)};
}

std::vector<Array> arrays_of(lacuna_handle handle, const lacuna_blocked_ell& arrays) {
  const Shape slots{ceil_div(arrays.rows, arrays.block_size), arrays.width};
  const Shape values{arrays.rows, arrays.width * arrays.block_size};
  return {flat_array(handle, dtype_of(arrays.type, "type"), values, arrays.values),
          flat_array(handle, dtype_of_indices(arrays.index_type), slots, arrays.indices)};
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

Exported export_sparse(lacuna_handle handle, const std::string& name, lacuna_sparse sparse) {
  lacuna_sparse_info info = lacuna_empty_sparse_info();
  succeed(lacuna_sparse_get_info(sparse, &info));
  if (info.batch_count != 1) fail(LACUNA_INVALID_SIZE, "sparse is a batch of ", info.batch_count, ", but must be one");
  Exported exported;
  const auto export_arrays = [&](const auto& arrays) {
    exported.tensor = sparse_tensor(name, info.format, {info.rows, info.cols}, arrays_of(handle, arrays));
  };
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
