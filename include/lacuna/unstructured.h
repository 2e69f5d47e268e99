/* CSR and blocked-ELL arrays, and the layouts that are imported into them. lacuna.h includes this header, and
 * docs/unstructured.md is the guide to it.
 *
 * In every struct here: indices may come in any order, and repeats add up. NULL values are all ones. Where nothing is
 * stored, every array may be NULL. Batch item b of an array begins b times its batch stride into it, so a stride of 0
 * shares the array among the items. The initialisers give one item, 32-bit offsets and indices, and base 0. */
#ifndef LACUNA_UNSTRUCTURED_H
#define LACUNA_UNSTRUCTURED_H

#include <lacuna/lacuna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The formats that products read ---- */

/* Row i holds the entries e from offsets[i] - base up to offsets[i + 1] - base: values[e], in column indices[e] - base.
 * The offsets need not begin at the first entry or end at the last. So a range of rows is a view, and batch items may
 * be stacked in one pair of arrays, with an offsets_batch_stride of rows; the library's own batches are. */
typedef struct lacuna_csr {
  size_t size;
  lacuna_type type;
  lacuna_index_type offset_type;
  lacuna_index_type index_type;
  int32_t base; /* 0 or 1 */
  int64_t rows;
  int64_t cols;
  int64_t entries; /* the length of indices and of values, from the start of an item */
  int64_t batch_count;
  const void* offsets; /* rows + 1 */
  int64_t offsets_batch_stride;
  const void* indices;
  int64_t indices_batch_stride;
  void* values;
  int64_t values_batch_stride;
} lacuna_csr;

/* Each row of square blocks has width slots: indices[ceil(rows / block_size)][width] and
 * values[rows][width * block_size]. A slot holds the block in block column index - base, or none if its index is -1.
 * The values of an empty slot, and those past the last column, are never used. */
typedef struct lacuna_blocked_ell {
  size_t size;
  lacuna_type type;
  lacuna_index_type index_type;
  int32_t base;
  int32_t reserved; /* 0 */
  int64_t rows;
  int64_t cols;
  int64_t block_size;
  int64_t width;
  int64_t batch_count;
  const void* indices;
  int64_t indices_batch_stride;
  void* values;
  int64_t values_batch_stride;
} lacuna_blocked_ell;

LACUNA_API lacuna_status lacuna_csr_init(lacuna_csr* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                                         int64_t entries);
LACUNA_API lacuna_status lacuna_blocked_ell_init(lacuna_blocked_ell* arrays, size_t size, lacuna_type type,
                                                 int64_t rows, int64_t cols, int64_t block_size, int64_t width);

/* These copy nothing and do no device work: products read the arrays as they are then. The host refuses a product
 * that meets a bad offset or index. A GPU leaves NaN in its row, and the next call that waits reports it. */
LACUNA_API lacuna_status lacuna_sparse_wrap_csr(lacuna_handle handle, const lacuna_csr* arrays, lacuna_sparse* sparse);
LACUNA_API lacuna_status lacuna_sparse_wrap_blocked_ell(lacuna_handle handle, const lacuna_blocked_ell* arrays,
                                                        lacuna_sparse* sparse);
/* The arrays of a matrix of that format, valid as long as it is. */
LACUNA_API lacuna_status lacuna_sparse_get_csr(lacuna_sparse sparse, lacuna_csr* arrays);
LACUNA_API lacuna_status lacuna_sparse_get_blocked_ell(lacuna_sparse sparse, lacuna_blocked_ell* arrays);

/* ---- Imports. Each validates its input, copies it, keeps stored zeros, and has ended when it returns ---- */

/* Entry e is values[e], in row row_indices[e] - base and column col_indices[e] - base. */
typedef struct lacuna_coo {
  size_t size;
  lacuna_type type;
  lacuna_index_type index_type;
  int32_t base;
  int32_t reserved; /* 0 */
  int64_t rows;
  int64_t cols;
  int64_t entries; /* of each item */
  int64_t batch_count;
  const void* row_indices;
  const void* col_indices;
  int64_t indices_batch_stride;
  const void* values;
  int64_t values_batch_stride;
} lacuna_coo;

/* As lacuna_csr, by columns: there are cols + 1 offsets, and the indices name rows. */
typedef struct lacuna_csc {
  size_t size;
  lacuna_type type;
  lacuna_index_type offset_type;
  lacuna_index_type index_type;
  int32_t base;
  int64_t rows;
  int64_t cols;
  int64_t entries;
  int64_t batch_count;
  const void* offsets;
  int64_t offsets_batch_stride;
  const void* indices;
  int64_t indices_batch_stride;
  const void* values;
  int64_t values_batch_stride;
} lacuna_csc;

typedef LACUNA_ENUM(lacuna_block_order) { LACUNA_BLOCK_ROW_MAJOR = 0, LACUNA_BLOCK_COL_MAJOR = 1 } lacuna_block_order;

/* As lacuna_csr, with a whole block for each entry. rows and cols count elements, and need not be whole blocks. */
typedef struct lacuna_bsr {
  size_t size;
  lacuna_type type;
  lacuna_index_type offset_type;
  lacuna_index_type index_type;
  int32_t base;
  lacuna_block_order block_order;
  int32_t reserved; /* 0 */
  int64_t rows;
  int64_t cols;
  int64_t block_height;
  int64_t block_width;
  int64_t blocks;
  int64_t batch_count;
  const void* offsets; /* ceil(rows / block_height) + 1 */
  int64_t offsets_batch_stride;
  const void* indices;
  int64_t indices_batch_stride;
  const void* values; /* blocks * block_height * block_width */
  int64_t values_batch_stride;
} lacuna_bsr;

LACUNA_API lacuna_status lacuna_coo_init(lacuna_coo* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                                         int64_t entries);
LACUNA_API lacuna_status lacuna_csc_init(lacuna_csc* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                                         int64_t entries);
/* Square blocks, row-major. */
LACUNA_API lacuna_status lacuna_bsr_init(lacuna_bsr* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                                         int64_t block_size, int64_t blocks);

/* Both give CSR with every entry, repeats too; those of a row keep their order. permutation is NULL, or device memory
 * with room for each entry of each item. It receives, for each value of the result, its index in arrays->values. */
LACUNA_API lacuna_status lacuna_sparse_from_coo(lacuna_handle handle, const lacuna_coo* arrays, int64_t* permutation,
                                                lacuna_sparse* sparse);
LACUNA_API lacuna_status lacuna_sparse_from_csc(lacuna_handle handle, const lacuna_csc* arrays, int64_t* permutation,
                                                lacuna_sparse* sparse);
/* format is CSR, or blocked-ELL if the blocks are square. */
LACUNA_API lacuna_status lacuna_sparse_from_bsr(lacuna_handle handle, const lacuna_bsr* arrays, lacuna_format format,
                                                lacuna_sparse* sparse);
/* Gives blocked-ELL from the layout of older rocSPARSE: indices[width][block rows], and a whole block for each. */
LACUNA_API lacuna_status lacuna_sparse_from_slot_major_ell(lacuna_handle handle, const lacuna_blocked_ell* arrays,
                                                           lacuna_block_order block_order, lacuna_sparse* sparse);

/* ---- Initialisers ---- */

static inline lacuna_csr lacuna_csr_shape(lacuna_type type, int64_t rows, int64_t cols, int64_t entries) {
  lacuna_csr arrays;
  lacuna_csr_init(&arrays, sizeof arrays, type, rows, cols, entries);
  return arrays;
}

static inline lacuna_blocked_ell lacuna_blocked_ell_shape(lacuna_type type, int64_t rows, int64_t cols,
                                                          int64_t block_size, int64_t width) {
  lacuna_blocked_ell arrays;
  lacuna_blocked_ell_init(&arrays, sizeof arrays, type, rows, cols, block_size, width);
  return arrays;
}

static inline lacuna_csr lacuna_empty_csr(void) { return lacuna_csr_shape(LACUNA_F32, 0, 0, 0); }

static inline lacuna_blocked_ell lacuna_empty_blocked_ell(void) {
  return lacuna_blocked_ell_shape(LACUNA_F32, 0, 0, 1, 0);
}

static inline lacuna_coo lacuna_coo_shape(lacuna_type type, int64_t rows, int64_t cols, int64_t entries) {
  lacuna_coo arrays;
  lacuna_coo_init(&arrays, sizeof arrays, type, rows, cols, entries);
  return arrays;
}

static inline lacuna_csc lacuna_csc_shape(lacuna_type type, int64_t rows, int64_t cols, int64_t entries) {
  lacuna_csc arrays;
  lacuna_csc_init(&arrays, sizeof arrays, type, rows, cols, entries);
  return arrays;
}

static inline lacuna_bsr lacuna_bsr_shape(lacuna_type type, int64_t rows, int64_t cols, int64_t block_size,
                                          int64_t blocks) {
  lacuna_bsr arrays;
  lacuna_bsr_init(&arrays, sizeof arrays, type, rows, cols, block_size, blocks);
  return arrays;
}

#ifdef __cplusplus
}
#endif

#endif
