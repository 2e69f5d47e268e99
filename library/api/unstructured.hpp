// The caller's descriptions of CSR, blocked-ELL and the imported layouts, to checked matrices and back.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>

#include "api/views.hpp"
#include "formats/matrix.hpp"

namespace lacuna {

void check_index_type(lacuna_index_type type, const char* name);
void check_base(int32_t base, const char* name);
void check_block_size(int64_t size, const char* name);

// These check all but the contents of the arrays.
Matrix check_matrix(const lacuna_csr& arrays);
Matrix check_matrix(const lacuna_blocked_ell& arrays);
Matrix check_matrix(const lacuna_coo& arrays);
Matrix check_matrix(const lacuna_csc& arrays);
Matrix check_matrix(const lacuna_bsr& arrays);
Matrix check_slot_major(const lacuna_blocked_ell& arrays, lacuna_block_order order);

inline Matrix matrix_of(const Operand& dense) {
  return {.extents = dense.extents, .type = dense.view.type, .arrays = dense.view};
}

lacuna_csr describe_csr(const Matrix& matrix);
lacuna_blocked_ell describe_blocked_ell(const Matrix& matrix);

// The values of a sparse object's matrix, and their extents as a dense one.
View values_of(const Matrix& matrix);
Dimensions extents_of_values(const Matrix& matrix);

}  // namespace lacuna
