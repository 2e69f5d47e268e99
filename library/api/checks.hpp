// The checks that more than one file of entry points makes. Each throws an error that names the argument.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>

#include "common/structs.hpp"
#include "runtime/sparse.hpp"

namespace lacuna {

enum class Access : uint8_t { read, write };

constexpr int alignment_of(lacuna_type type) { return is_complex(type) ? size_of(type) / 2 : size_of(type); }
// Adds a times b to sum, and says whether that is still a count.
bool accumulate(int64_t& sum, int64_t a, int64_t b);

void check_input_type(lacuna_type type, const char* name);
void check_count(int64_t count, const char* name, const char* field);
void check_reserved(int32_t reserved, const char* name);
void check_aligned(const void* data, int alignment, const char* name);
void check_extents(const Dimensions& extents, const char* name);
void check_prune(lacuna_prune prune);
void check_index_type(lacuna_index_type type, const char* name);
void check_base(int32_t base, const char* name);
void check_block_size(int64_t size, const char* name);

Operand check_view(const lacuna_dense& dense, const char* name, Access access);
Operand read_view(const lacuna_dense* dense, const char* name, Access access);
void check_pointer(const Operand& operand);
// Reads the dense input of a conversion.
Operand read_weights(const lacuna_dense* dense);
void check_same_matrix(const Operand& operand, const Matrix& matrix, const char* other);

// An input of a product has one batch item for all of D's, or one for each.
void check_batch(const char* name, int64_t batch, const Operand& d);
Epilogue check_epilogue(const lacuna_epilogue& epilogue, const Operand& d);

// These check all but the contents of the arrays.
Matrix check_matrix(const lacuna_2_4& arrays, Access access = Access::read);
Matrix check_matrix(const lacuna_csr& arrays);
Matrix check_matrix(const lacuna_blocked_ell& arrays);
Matrix check_matrix(const lacuna_coo& arrays);
Matrix check_matrix(const lacuna_csc& arrays);
Matrix check_matrix(const lacuna_bsr& arrays);
Matrix check_slot_major(const lacuna_blocked_ell& arrays, lacuna_block_order order);
void check_unscaled(const lacuna_2_4& arrays);

lacuna_sparse_s& sparse_on(const Device& device, lacuna_sparse sparse, const char* name);
void require_format(const lacuna_sparse_s& sparse, lacuna_format format);
// In a type that has a compact form.
void require_2_4_or_bitmap(const lacuna_sparse_s& sparse, const char* name);

}  // namespace lacuna
