// Matrix descriptors.
#include "compat/matrix.hpp"

#include <utility>

#include "compat/dialect.hpp"
#include "compat/handle.hpp"

namespace lacuna::compat {
namespace {

lacuna_2_4 compressed_shape(const Matrix& matrix) {
  lacuna_2_4 arrays = lacuna_2_4_shape(matrix.type, matrix.rows, matrix.cols);
  arrays.batch_count = matrix.stored_view(nullptr).batch_count;
  return arrays;
}

int64_t values_per_row(int64_t cols) { return 2 * ((cols + 3) / 4); }

Matrix describe(int64_t rows, int64_t cols, int64_t ld, hipDataType type, hipsparseOrder_t order, bool structured) {
  if (order != HIPSPARSE_ORDER_ROW && order != HIPSPARSE_ORDER_COL) {
    fail(LACUNA_INVALID_VALUE, "order is ", +order, ", which is neither by rows nor by columns");
  }
  if (rows < 0 || cols < 0) fail(LACUNA_INVALID_SIZE, "the matrix is ", rows, " x ", cols, ", but no size is negative");
  const bool by_rows = order == HIPSPARSE_ORDER_ROW;
  if (ld < (by_rows ? cols : rows)) {
    fail(LACUNA_INVALID_SIZE, "ld is ", ld, ", but the matrix has ", by_rows ? cols : rows,
         by_rows ? " columns" : " rows");
  }
  int64_t elements = 0;
  if (__builtin_mul_overflow(by_rows ? rows : cols, ld, &elements)) {
    fail(LACUNA_INVALID_SIZE, "the matrix is too large: its sizes and ld overflow the address space");
  }
  return {.rows = rows,
          .cols = cols,
          .row_stride = by_rows ? ld : 1,
          .col_stride = by_rows ? 1 : ld,
          .batch_stride = elements,
          .batch_count = 1,
          .type = type_of(type),
          .structured = structured,
          .is_transposed = false};
}

Field field_of(Matrix& matrix, int attribute) {
  if (attribute == HIPSPARSELT_MAT_NUM_BATCHES) return field(matrix.batch_count);
  if (attribute == HIPSPARSELT_MAT_BATCH_STRIDE) return field(matrix.batch_stride);
  fail(LACUNA_INVALID_VALUE, "attribute is ", attribute, ", which a matrix does not have");
}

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

using namespace lacuna;
using namespace lacuna::compat;

// Kernels look at the pointers themselves, so a promise of alignment tells them nothing.
hipsparseStatus_t hipsparseLtDenseDescriptorInit(const hipsparseLtHandle_t* handle, hipsparseLtMatDescriptor_t* matrix,
                                                 int64_t rows, int64_t cols, int64_t ld, uint32_t /*alignment*/,
                                                 hipDataType type, hipsparseOrder_t order) {
  return guarded([&] {
    context_of(handle);
    store(matrix, describe(rows, cols, ld, type, order, false), "matrix");
  });
}

hipsparseStatus_t hipsparseLtStructuredDescriptorInit(const hipsparseLtHandle_t* handle,
                                                      hipsparseLtMatDescriptor_t* matrix, int64_t rows, int64_t cols,
                                                      int64_t ld, uint32_t /*alignment*/, hipDataType type,
                                                      hipsparseOrder_t order, hipsparseLtSparsity_t sparsity) {
  return guarded([&] {
    context_of(handle);
    if (sparsity != HIPSPARSELT_SPARSITY_50_PERCENT) {
      fail(LACUNA_INVALID_VALUE, "sparsity is ", +sparsity, ", but must be 50_PERCENT");
    }
    store(matrix, describe(rows, cols, ld, type, order, true), "matrix");
  });
}

hipsparseStatus_t hipsparseLtMatDescriptorDestroy(const hipsparseLtMatDescriptor_t* matrix) {
  return guarded([&] { erase(matrix, "matrix"); });
}

hipsparseStatus_t hipsparseLtMatDescSetAttribute(const hipsparseLtHandle_t* handle, hipsparseLtMatDescriptor_t* matrix,
                                                 hipsparseLtMatDescAttribute_t attribute, const void* data,
                                                 size_t bytes) {
  return guarded([&] {
    context_of(handle);
    auto changed = load<Matrix>(matrix, "matrix");
    set_field(field_of(changed, attribute), data, bytes);
    if (changed.batch_count < 1) {
      fail(LACUNA_INVALID_SIZE, "the batch count is ", changed.batch_count, ", but must be at least 1");
    }
    if (changed.batch_stride < 0) {
      fail(LACUNA_INVALID_SIZE, "the batch stride is ", changed.batch_stride, ", but must not be negative");
    }
    store(matrix, changed, "matrix");
  });
}

hipsparseStatus_t hipsparseLtMatDescGetAttribute(const hipsparseLtHandle_t* handle,
                                                 const hipsparseLtMatDescriptor_t* matrix,
                                                 hipsparseLtMatDescAttribute_t attribute, void* data, size_t bytes) {
  return guarded([&] {
    context_of(handle);
    auto described = load<Matrix>(matrix, "matrix");
    get_field(field_of(described, attribute), data, bytes);
  });
}
