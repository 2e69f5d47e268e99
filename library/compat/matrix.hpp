// What a matrix descriptor holds.
#pragma once

#include <hipsparselt/hipsparselt.h>
#include <lacuna/lacuna.h>

#include <cstdint>

#include "compat/opaque.hpp"

namespace lacuna::compat {

struct Matrix {
  static constexpr Kind kind = matrix_kind;
  int64_t rows;
  int64_t cols;
  int64_t row_stride;
  int64_t col_stride;
  int64_t batch_stride;
  int32_t batch_count;
  lacuna_type type;
  bool structured;
  bool is_transposed;  // from the way that the caller described it

  [[nodiscard]] Matrix transposed() const;
  [[nodiscard]] Matrix after(hipsparseOperation_t op) const;
  [[nodiscard]] lacuna_dense view(const void* data) const;

  // For a structured matrix with K along its rows. One whose batch stride is 0 is stored once.
  [[nodiscard]] lacuna_dense stored_view(const void* data) const;
  [[nodiscard]] size_t compressed_bytes() const;
  [[nodiscard]] lacuna_2_4 compressed(const void* buffer) const;
  // If so, the values in a compressed buffer are not where compressed() says, but where values_by_column() does.
  [[nodiscard]] bool stores_values_by_column() const;
  // What a copy of such values by rows takes; 0 for a matrix that needs none.
  [[nodiscard]] size_t reordered_bytes() const;
};

// The values of tightly packed arrays: as Lacuna's kernels read them, and with each batch item column-major.
lacuna_dense values_by_row(const lacuna_2_4& arrays);
lacuna_dense values_by_column(const lacuna_2_4& arrays);

// From a hipDataType, a hipsparseLtDatatype_t or a cudaDataType.
lacuna_type type_of(int32_t number);

}  // namespace lacuna::compat
