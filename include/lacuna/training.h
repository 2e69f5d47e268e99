/* The products that training on sparse matrices needs beside lacuna_spmm, with the same guarantees. lacuna.h includes
 * this header, and docs/training.md is the guide to it. */
#ifndef LACUNA_TRAINING_H
#define LACUNA_TRAINING_H

#include <lacuna/lacuna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* SDDMM: values = epilogue(A * B), at the places that pattern stores and nowhere else. Its own values are not read.
 * values has the shape of the pattern's array of values: 1 x entries for CSR, rows x (width * block_size) for
 * blocked-ELL, and rows x (2 * ceil(cols / 4)) for 2:4. The epilogue's views are indexed as values is. */
LACUNA_API lacuna_status lacuna_sddmm(lacuna_handle handle, const lacuna_dense* a, const lacuna_dense* b,
                                      lacuna_sparse pattern, const lacuna_dense* values,
                                      const lacuna_epilogue* epilogue);

typedef LACUNA_ENUM(lacuna_reduce) {
  LACUNA_REDUCE_SUM = 0,
  LACUNA_REDUCE_MEAN = 1,
  LACUNA_REDUCE_MAX = 2,
  LACUNA_REDUCE_MIN = 3
} lacuna_reduce;

typedef struct lacuna_reduction {
  size_t size;
  lacuna_reduce reduce;
  lacuna_index_type winner_type;
  /* NULL, or device memory that is indexed as D is, by these strides. For max and min it receives the place in A's
   * values of the entry that won, which is the first of equals, and -1 in an empty row. */
  void* winners;
  int64_t winners_row_stride;
  int64_t winners_col_stride;
  int64_t winners_batch_stride;
} lacuna_reduction;

LACUNA_API lacuna_status lacuna_reduction_init(lacuna_reduction* reduction, size_t size, lacuna_reduce reduce);

/* lacuna_spmm for a CSR matrix, with this reduction of each row's terms in the place of their sum. An empty row's is 0.
 */
LACUNA_API lacuna_status lacuna_spmm_reduce(lacuna_handle handle, lacuna_sparse a, const lacuna_dense* b,
                                            const lacuna_dense* d, const lacuna_reduction* reduction,
                                            const lacuna_epilogue* epilogue);

/* ---- Initialisers ---- */

static inline lacuna_reduction lacuna_default_reduction(lacuna_reduce reduce) {
  lacuna_reduction reduction;
  lacuna_reduction_init(&reduction, sizeof reduction, reduce);
  return reduction;
}

#ifdef __cplusplus
}
#endif

#endif
