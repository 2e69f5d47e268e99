#include "compat/matrix.hpp"

#include <utility>

#include "compat/barrier.hpp"
#include "compat/dialect.hpp"

namespace lacuna::compat {
namespace {

lacuna_2_4 compressed_shape(const Matrix& matrix) {
  lacuna_2_4 arrays = lacuna_2_4_shape(matrix.type, matrix.rows, matrix.cols);
  arrays.batch_count = matrix.stored_view(nullptr).batch_count;
  return arrays;
}

int64_t values_per_row(int64_t cols) { return 2 * ((cols + 3) / 4); }

}  // namespace

Matrix Matrix::transposed() const {
  Matrix turned = *this;
  std::swap(turned.rows, turned.cols);
  std::swap(turned.row_stride, turned.col_stride);
  turned.is_transposed = !is_transposed;
  return turned;
}

Matrix Matrix::after(hipsparseOperation_t op) const {
  if (op == HIPSPARSE_OPERATION_NON_TRANSPOSE) return *this;
  if (op == HIPSPARSE_OPERATION_TRANSPOSE) return transposed();
  fail(LACUNA_INVALID_VALUE, "an operation is ", +op, ", but must be NON_TRANSPOSE or TRANSPOSE");
}

lacuna_dense Matrix::view(const void* data) const {
  return lacuna_batched(lacuna_strided(data, type, rows, cols, row_stride, col_stride), batch_count, batch_stride);
}

lacuna_dense Matrix::stored_view(const void* data) const {
  return lacuna_batched(view(data), batch_stride == 0 ? 1 : batch_count, batch_stride);
}

size_t Matrix::compressed_bytes() const {
  const lacuna_2_4 arrays = compressed_shape(*this);
  size_t bytes = 0;
  succeed(lacuna_2_4_bytes(&arrays, LACUNA_PACKING_TIGHT, &bytes));
  return bytes;
}

lacuna_2_4 Matrix::compressed(const void* buffer) const {
  lacuna_2_4 arrays = compressed_shape(*this);
  succeed(lacuna_2_4_place(&arrays, LACUNA_PACKING_TIGHT, const_cast<void*>(buffer)));
  return arrays;
}

bool Matrix::stores_values_by_column() const { return dialect.values_keep_order && col_stride != 1; }

size_t Matrix::reordered_bytes() const {
  if (!stores_values_by_column() || compressed_bytes() == 0) return 0;
  return rows * values_per_row(cols) * compressed_shape(*this).batch_count * lacuna_type_size(type);
}

lacuna_dense values_by_row(const lacuna_2_4& arrays) {
  const int64_t cols = values_per_row(arrays.cols);
  return lacuna_batched(lacuna_row_major(arrays.values, arrays.type, arrays.rows, cols, cols), arrays.batch_count,
                        arrays.values_batch_stride);
}

lacuna_dense values_by_column(const lacuna_2_4& arrays) {
  lacuna_dense values = values_by_row(arrays);
  values.row_stride = 1;
  values.col_stride = arrays.rows;
  return values;
}

lacuna_type type_of(int32_t number) {
  constexpr std::pair<int32_t, lacuna_type> types[] = {{HIP_R_16F, LACUNA_F16},
                                                       {HIP_R_16BF, LACUNA_BF16},
                                                       {HIP_R_32F, LACUNA_F32},
                                                       {HIP_R_64F, LACUNA_F64},
                                                       {HIP_R_8I, LACUNA_I8},
                                                       {HIP_R_32I, LACUNA_I32},
                                                       {HIP_R_8F_E4M3, LACUNA_F8_E4M3},
                                                       {HIP_R_8F_E5M2, LACUNA_F8_E5M2},
                                                       {HIP_R_8F_E4M3_FNUZ, LACUNA_F8_E4M3_FNUZ},
                                                       {HIP_R_8F_E5M2_FNUZ, LACUNA_F8_E5M2_FNUZ},
                                                       {HIPSPARSELT_R_16F, LACUNA_F16},
                                                       {HIPSPARSELT_R_16BF, LACUNA_BF16},
                                                       {HIPSPARSELT_R_32F, LACUNA_F32},
                                                       {HIPSPARSELT_R_8I, LACUNA_I8},
                                                       {HIPSPARSELT_R_8F, LACUNA_F8_E4M3_FNUZ},
                                                       {HIPSPARSELT_R_8BF, LACUNA_F8_E5M2_FNUZ}};
  for (const auto& [theirs, ours] : types) {
    if (number == theirs) return ours;
  }
  fail(LACUNA_NOT_SUPPORTED, "the data type ", number, " is not supported");
}

}  // namespace lacuna::compat
