/* What can be done to a sparse matrix of any format: convert, prune, transpose, validate, optimise and update.
 * lacuna.h includes this header, and docs/unstructured.md is the guide to it. */
#ifndef LACUNA_TRANSFORMS_H
#define LACUNA_TRANSFORMS_H

#include <lacuna/lacuna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- New matrices. Each call validates its input, and has ended when it returns ---- */

/* Repeats are added up (an overflow is an error), and zeros dropped; then come sparsity and prune. Indices ascend. */
typedef struct lacuna_conversion {
  size_t size;
  lacuna_format format;
  lacuna_prune prune; /* to 2:4, in whichever format the result is stored */
  /* The side of blocked-ELL's blocks, and of the blocks that sparsity drops. 0 is 1, except for blocked-ELL, where it
   * is the input's block size, or else 16. */
  int64_t block_size;
  double sparsity;               /* at least this share of each item's blocks is dropped, the lightest first */
  int32_t sparsity_by_row;       /* that share of each row of blocks instead */
  int32_t keep_zeros;            /* zeros that the input stores stay in the pattern, unless it is pruned to 2:4 */
  lacuna_index_type offset_type; /* 0 for the narrowest that fits */
  lacuna_index_type index_type;
  int32_t base;
  int32_t reserved; /* 0 */
} lacuna_conversion;

LACUNA_API lacuna_status lacuna_conversion_init(lacuna_conversion* conversion, size_t size, lacuna_format format);

LACUNA_API lacuna_status lacuna_sparse_convert_dense(lacuna_handle handle, const lacuna_dense* dense,
                                                     const lacuna_conversion* conversion, lacuna_sparse* converted);
LACUNA_API lacuna_status lacuna_sparse_convert(lacuna_handle handle, lacuna_sparse sparse,
                                               const lacuna_conversion* conversion, lacuna_sparse* converted);

/* The result has the input's format. For CSR it has every entry, repeats too, and permutation may be device memory with
 * room for each entry of each item: it receives, for each value of the result, its index in the input's values. */
LACUNA_API lacuna_status lacuna_sparse_transpose(lacuna_handle handle, lacuna_sparse sparse, int32_t conjugate,
                                                 int64_t* permutation, lacuna_sparse* transposed);

/* ---- Validation ---- */

typedef LACUNA_ENUM(lacuna_fault_kind) {
  LACUNA_FAULT_NONE = 0,
  LACUNA_FAULT_OFFSET = 1,    /* below the one before it, or outside the entries */
  LACUNA_FAULT_INDEX = 2,     /* outside the matrix */
  LACUNA_FAULT_POSITIONS = 3, /* a byte of 2:4 positions in which a pair does not ascend */
  LACUNA_FAULT_MASK =
      4 /* a segment of a bitmap whose bits its offsets do not count, or with one past the last column */
} lacuna_fault_kind;

typedef struct lacuna_fault {
  size_t size;
  lacuna_fault_kind kind;
  int32_t reserved;
  int64_t item;
  int64_t row;   /* of blocks, in blocked-ELL */
  int64_t place; /* in the array, from the start of the item */
  int64_t value; /* found there */
} lacuna_fault;

LACUNA_API lacuna_status lacuna_fault_init(lacuna_fault* fault, size_t size);

/* Waits for the answer. The first fault gives LACUNA_INVALID_VALUE, with a message that says where it is.
 * fault may be NULL; else it is filled whether or not one is found. */
LACUNA_API lacuna_status lacuna_sparse_validate(lacuna_handle handle, lacuna_sparse sparse, lacuna_fault* fault);

/* ---- Optimising and updating. These write to the matrix, so no other call may use it meanwhile ---- */

/* The kernels that multiply a matrix. */
typedef LACUNA_ENUM(lacuna_route) {
  LACUNA_ROUTE_AUTOMATIC = 0,
  LACUNA_ROUTE_2_4 = 1,
  LACUNA_ROUTE_CSR = 2,
  LACUNA_ROUTE_BLOCKED_ELL = 3,
  LACUNA_ROUTE_DENSE = 4,
  LACUNA_ROUTE_BITMAP = 5
} lacuna_route;

typedef struct lacuna_optimization {
  size_t size;
  int64_t expected_n;          /* 128 by default. Products of any N stay right */
  int64_t memory_limit_bytes;  /* for all that optimising keeps: INT64_MAX by default, and 0 for nothing */
  int32_t stored_entries_only; /* no route that multiplies others. No route changes which results are finite */
  lacuna_route route;          /* imposes one, which is refused if it cannot serve */
} lacuna_optimization;

typedef struct lacuna_route_info {
  size_t size;
  lacuna_route route;
  int32_t stored_entries_only; /* whether the route multiplies no others */
  int64_t block_size;          /* of the blocked-ELL route; else 0 */
  int64_t repacked_bytes;      /* part of lacuna_sparse_info's owned_bytes; 0 if products read the matrix's arrays */
  double estimated_us;         /* by the cost model, at the expected N; 0 where there is none */
} lacuna_route_info;

LACUNA_API lacuna_status lacuna_optimization_init(lacuna_optimization* optimization, size_t size);
LACUNA_API lacuna_status lacuna_route_info_init(lacuna_route_info* info, size_t size);

/* Validates and inspects the pattern, and may repack a copy for the route that the cost model favours. The format and
 * the arrays stay as they are. NULL gives the defaults. It has ended when it returns, and replaces any earlier route.
 * From then on the pattern must not change, and new values reach products only through an update. */
LACUNA_API lacuna_status lacuna_sparse_optimize(lacuna_handle handle, lacuna_sparse sparse,
                                                const lacuna_optimization* optimization);
LACUNA_API lacuna_status lacuna_sparse_get_route(lacuna_sparse sparse, lacuna_route_info* info);

/* New values on the same pattern: stream-ordered, and every address is kept. It waits only if a repacked copy sums
 * repeated entries. values lies as the matrix's own array does, in the type that the matrix was made from, and is
 * copied into that array, wrapped or not; NULL says that the array has been changed in place. */
LACUNA_API lacuna_status lacuna_sparse_update(lacuna_handle handle, lacuna_sparse sparse, const void* values);
/* The same for the CSR that a transpose or an import gave: value e becomes values[permutation[e]], or its conjugate. */
LACUNA_API lacuna_status lacuna_sparse_update_permuted(lacuna_handle handle, lacuna_sparse sparse, const void* values,
                                                       const int64_t* permutation, int32_t conjugate);

/* ---- Initialisers ---- */

static inline lacuna_conversion lacuna_default_conversion(lacuna_format format) {
  lacuna_conversion conversion;
  lacuna_conversion_init(&conversion, sizeof conversion, format);
  return conversion;
}

static inline lacuna_fault lacuna_empty_fault(void) {
  lacuna_fault fault;
  lacuna_fault_init(&fault, sizeof fault);
  return fault;
}

static inline lacuna_optimization lacuna_default_optimization(void) {
  lacuna_optimization optimization;
  lacuna_optimization_init(&optimization, sizeof optimization);
  return optimization;
}

static inline lacuna_route_info lacuna_empty_route_info(void) {
  lacuna_route_info info;
  lacuna_route_info_init(&info, sizeof info);
  return info;
}

#ifdef __cplusplus
}
#endif

#endif
