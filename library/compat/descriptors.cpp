// The entry points of matrix descriptors.
#include "compat/dialect.hpp"
#include "compat/handle.hpp"
#include "compat/matrix.hpp"

using namespace lacuna;
using namespace lacuna::compat;

namespace {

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
