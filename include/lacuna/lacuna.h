/* Lacuna: sparse times dense on GPUs and on the host. docs/api.md is the guide to this header.
 *
 * Every call returns a status; after a failure lacuna_last_error() names the cause. A refused call has written nothing.
 * Data lives where the handle does. Sizes and strides count elements unless their name says bytes. A const view or set
 * of arrays is itself left alone, though an output's elements are written.
 * Every struct starts with its own size, so begin with its initialiser: lacuna_default_*() for choices that you then
 * change, lacuna_*_shape() for arrays that you then point to, and lacuna_empty_*() for what a call fills in. */
#ifndef LACUNA_LACUNA_H
#define LACUNA_LACUNA_H

#include <stddef.h>
#include <stdint.h>

#define LACUNA_VERSION_MAJOR 0
#define LACUNA_VERSION_MINOR 2
#define LACUNA_VERSION_PATCH 0

#define LACUNA_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define LACUNA_ENUM(name) enum name : int32_t /* as in C, any 32-bit value may be passed, and refused */
extern "C" {
#else
#define LACUNA_ENUM(name) enum name
#endif

/* ---- Errors and types ---- */

typedef LACUNA_ENUM(lacuna_status) {
  LACUNA_SUCCESS = 0,
  LACUNA_INVALID_POINTER = 1, /* null, or not aligned to its element */
  LACUNA_INVALID_SIZE = 2,    /* a size or a stride */
  LACUNA_INVALID_VALUE = 3,
  LACUNA_NOT_SUPPORTED = 4,
  LACUNA_NOT_2_4 = 5,
  LACUNA_OUT_OF_MEMORY = 6,
  LACUNA_DEVICE_ERROR = 7,
  LACUNA_BAD_FILE = 8,
  LACUNA_INTERNAL_ERROR = 9
} lacuna_status;

/* The cause of this thread's last failure; valid until its next one. */
LACUNA_API const char* lacuna_last_error(void);
LACUNA_API const char* lacuna_status_name(lacuna_status status);
/* The version of the loaded library, as "MAJOR.MINOR.PATCH". */
LACUNA_API const char* lacuna_version(void);

typedef LACUNA_ENUM(lacuna_type) {
  LACUNA_F16 = 1,
  LACUNA_BF16 = 2,
  LACUNA_F32 = 3,
  LACUNA_F64 = 4,
  LACUNA_I8 = 5,
  LACUNA_I32 = 6,
  LACUNA_F8_E4M3 = 7, /* OCP's encodings */
  LACUNA_F8_E5M2 = 8,
  LACUNA_F8_E4M3_FNUZ = 9, /* gfx942's encodings */
  LACUNA_F8_E5M2_FNUZ = 10,
  LACUNA_COMPLEX_F32 = 11,
  LACUNA_COMPLEX_F64 = 12
} lacuna_type;

/* Bytes per element and a short name such as "f16"; 0 and NULL for a value that is no type. */
LACUNA_API size_t lacuna_type_size(lacuna_type type);
LACUNA_API const char* lacuna_type_name(lacuna_type type);

/* ---- Handles: one device and one stream. Threads that share one take turns. A GPU's does not survive a fork ---- */

typedef struct lacuna_handle_s* lacuna_handle;

#define LACUNA_DEVICE_HOST (-1)
#define LACUNA_DEVICE_DEFAULT (-2) /* the first served GPU, a card before an integrated one; else the host */

typedef struct lacuna_options {
  size_t size;
  /* Both or neither. They serve all device memory of the handle and of the matrices made through it, which may outlive
   * it. allocate returns memory aligned to 256 bytes, or NULL. */
  void* (*allocate)(void* context, size_t bytes);
  void (*release)(void* context, void* memory);
  void* allocator_context;
  int64_t workspace_bytes; /* the handle's own workspace on a GPU: 32 MiB by default, and 0 for none */
  int64_t host_threads;    /* 0 for OpenMP's default */
} lacuna_options;

typedef LACUNA_ENUM(lacuna_backend) {
  LACUNA_BACKEND_HOST_CPU = 1,
  LACUNA_BACKEND_AMD_GPU = 2,
  LACUNA_BACKEND_NVIDIA_GPU = 3
} lacuna_backend;

typedef struct lacuna_device_info {
  size_t size;
  int32_t device; /* a GPU's ordinal, or LACUNA_DEVICE_HOST */
  lacuna_backend backend;
  char name[128];
  char architecture[32]; /* such as "gfx942" or "sm_90" */
  int64_t compute_units; /* threads on the host */
  int64_t cache_bytes;   /* the last level */
  int64_t memory_bytes;
  lacuna_type native_e4m3; /* the FP8 encodings that are fastest here */
  lacuna_type native_e5m2;
} lacuna_device_info;

LACUNA_API lacuna_status lacuna_options_init(lacuna_options* options, size_t size);
LACUNA_API lacuna_status lacuna_device_info_init(lacuna_device_info* info, size_t size);

/* The number of GPUs; 0, and no error, without a driver or in a host build. */
LACUNA_API lacuna_status lacuna_gpu_count(int* count);
LACUNA_API lacuna_status lacuna_create(lacuna_handle* handle, int device);
LACUNA_API lacuna_status lacuna_create_with_options(lacuna_handle* handle, int device, const lacuna_options* options);
LACUNA_API lacuna_status lacuna_destroy(lacuna_handle handle); /* NULL is allowed */
LACUNA_API lacuna_status lacuna_get_device_info(lacuna_handle handle, lacuna_device_info* info);

/* A hipStream_t or cudaStream_t; at first NULL, the default stream. The host has none, and its calls end before they
 * return. Products share the workspace, so order those on the old stream before those on the new one. */
LACUNA_API lacuna_status lacuna_set_stream(lacuna_handle handle, void* stream);
LACUNA_API lacuna_status lacuna_get_stream(lacuna_handle handle, void** stream);
LACUNA_API lacuna_status lacuna_synchronize(lacuna_handle handle);

/* Lends the handle a workspace in place of its own. It may hold garbage and have any size, 0 too: with too little,
 * another kernel runs. lacuna_reset_workspace returns to the handle's own. */
LACUNA_API lacuna_status lacuna_set_workspace(lacuna_handle handle, void* memory, size_t bytes);
LACUNA_API lacuna_status lacuna_reset_workspace(lacuna_handle handle);

/* Memory on the handle's device, for programs that use no GPU runtime themselves. lacuna_copy goes in any direction,
 * after the work on the handle's stream, and has ended when it returns. */
LACUNA_API lacuna_status lacuna_allocate(lacuna_handle handle, size_t bytes, void** memory);
LACUNA_API lacuna_status lacuna_free(lacuna_handle handle, void* memory);
LACUNA_API lacuna_status lacuna_copy(lacuna_handle handle, void* to, const void* from, size_t bytes);

/* ---- Dense views ---- */

/* Element (i, j) of batch item b is data[b * batch_stride + i * row_stride + j * col_stride].
 * Strides are not negative. A stride of 0 broadcasts an input, and so does a batch count of 1. An input's batch items
 * may overlap, but its rows and columns may not; nothing in an output may. */
typedef struct lacuna_dense {
  size_t size;
  void* data;
  lacuna_type type;
  int32_t conjugate; /* inputs only; real types ignore it */
  int64_t rows;
  int64_t cols;
  int64_t row_stride;
  int64_t col_stride;
  int64_t batch_count;
  int64_t batch_stride;
} lacuna_dense;

/* One matrix. Its sizes are checked by the call that uses it. */
LACUNA_API lacuna_status lacuna_dense_init(lacuna_dense* view, size_t size, const void* data, lacuna_type type,
                                           int64_t rows, int64_t cols, int64_t row_stride, int64_t col_stride);

static inline lacuna_dense lacuna_strided(const void* data, lacuna_type type, int64_t rows, int64_t cols,
                                          int64_t row_stride, int64_t col_stride) {
  lacuna_dense view;
  lacuna_dense_init(&view, sizeof view, data, type, rows, cols, row_stride, col_stride);
  return view;
}

static inline lacuna_dense lacuna_row_major(const void* data, lacuna_type type, int64_t rows, int64_t cols,
                                            int64_t ld) {
  return lacuna_strided(data, type, rows, cols, ld, 1);
}

static inline lacuna_dense lacuna_col_major(const void* data, lacuna_type type, int64_t rows, int64_t cols,
                                            int64_t ld) {
  return lacuna_strided(data, type, rows, cols, 1, ld);
}

/* For the epilogue: one value for each row of D, for each column, or for all of it. */
static inline lacuna_dense lacuna_per_row(const void* data, lacuna_type type, int64_t rows) {
  return lacuna_strided(data, type, rows, 1, 1, 0);
}

static inline lacuna_dense lacuna_per_col(const void* data, lacuna_type type, int64_t cols) {
  return lacuna_strided(data, type, 1, cols, 0, 1);
}

static inline lacuna_dense lacuna_scalar(const void* data, lacuna_type type) {
  return lacuna_strided(data, type, 1, 1, 0, 0);
}

static inline lacuna_dense lacuna_transposed(lacuna_dense view) {
  lacuna_dense transposed = view;
  transposed.rows = view.cols;
  transposed.cols = view.rows;
  transposed.row_stride = view.col_stride;
  transposed.col_stride = view.row_stride;
  return transposed;
}

static inline lacuna_dense lacuna_batched(lacuna_dense view, int64_t batch_count, int64_t batch_stride) {
  view.batch_count = batch_count;
  view.batch_stride = batch_stride;
  return view;
}

/* ---- Sparse matrices: read by any number of handles of their device, and free to outlive them ---- */

typedef struct lacuna_sparse_s* lacuna_sparse;

typedef LACUNA_ENUM(lacuna_format) {
  LACUNA_FORMAT_DENSE = 0, /* a tensor in a file may be, but no lacuna_sparse is */
  LACUNA_FORMAT_2_4 = 1,
  LACUNA_FORMAT_CSR = 2,
  LACUNA_FORMAT_BLOCKED_ELL = 3,
  LACUNA_FORMAT_BITMAP = 4 /* a bit for each position, and the values that are stored */
} lacuna_format;

/* What a quantised matrix stores in the place of each value. */
typedef LACUNA_ENUM(lacuna_codes) {
  LACUNA_CODES_NONE = 0,
  LACUNA_CODES_I4 = 1, /* for 2:4 alone */
  LACUNA_CODES_I8 = 2,
  LACUNA_CODES_E4M3 = 3 /* OCP's encoding, on every device */
} lacuna_codes;

/* Of offsets and indices. */
typedef LACUNA_ENUM(lacuna_index_type) { LACUNA_INDEX_I32 = 1, LACUNA_INDEX_I64 = 2 } lacuna_index_type;

typedef LACUNA_ENUM(lacuna_prune) {
  LACUNA_PRUNE_NONE = 0,  /* drop nothing: for LACUNA_FORMAT_2_4, a matrix that is not 2:4 is an error */
  LACUNA_PRUNE_STRIP = 1, /* keep the two largest of each four along a row */
  LACUNA_PRUNE_TILE = 2   /* keep a heaviest pattern of each 4x4 tile that is 2:4 along both axes */
} lacuna_prune;

typedef struct lacuna_sparse_info {
  size_t size;
  lacuna_format format;
  lacuna_type type;
  int64_t rows;
  int64_t cols;
  int64_t batch_count;
  int64_t owned_bytes; /* device memory that the matrix holds, which the caller's wrapped arrays are not */
  lacuna_codes codes;
  int32_t reserved;
} lacuna_sparse_info;

LACUNA_API lacuna_status lacuna_sparse_info_init(lacuna_sparse_info* info, size_t size);

/* Prunes and compresses a copy of dense. It has ended when it returns.
 * It is short for lacuna_sparse_convert_dense, whose conversion has more choices. */
LACUNA_API lacuna_status lacuna_sparse_from_dense(lacuna_handle handle, const lacuna_dense* dense, lacuna_format format,
                                                  lacuna_prune prune, lacuna_sparse* sparse);
/* dense has the matrix's type and shape. Stream-ordered, after a wait in which CSR and blocked-ELL are validated. */
LACUNA_API lacuna_status lacuna_sparse_to_dense(lacuna_handle handle, lacuna_sparse sparse, const lacuna_dense* dense);
LACUNA_API lacuna_status lacuna_sparse_get_info(lacuna_sparse sparse, lacuna_sparse_info* info);
LACUNA_API lacuna_status lacuna_sparse_destroy(lacuna_sparse sparse); /* NULL is allowed */

/* ---- 2:4 in the caller's own memory. Nothing here allocates. docs/formats.md has the layout ---- */

/* values[rows][2 * ceil(cols / 4)] and positions[rows][ceil(cols / 8)] for each batch item. */
typedef struct lacuna_2_4 {
  size_t size;
  lacuna_type type;
  /* The matrix is the stored values times 2 to this power. It is 0, except where lacuna_sparse_from_dense has
   * re-encoded FP8 for the device. */
  int32_t exponent;
  int64_t rows;
  int64_t cols;
  int64_t batch_count;
  void* values;
  int64_t values_row_stride;
  int64_t values_batch_stride;
  uint8_t* positions;
  int64_t positions_row_stride;
  int64_t positions_batch_stride;
} lacuna_2_4;

typedef LACUNA_ENUM(lacuna_packing) {
  LACUNA_PACKING_ALIGNED = 0, /* every row starts on 16 bytes if the buffer does: the fastest */
  LACUNA_PACKING_TIGHT = 1    /* all values, then all positions, with no gaps: hipSPARSELt's bytes */
} lacuna_packing;

/* A shape without arrays: fill those in, or call lacuna_2_4_place. */
LACUNA_API lacuna_status lacuna_2_4_init(lacuna_2_4* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols);
/* The size of one buffer for both arrays of this type, shape and batch count. */
LACUNA_API lacuna_status lacuna_2_4_bytes(const lacuna_2_4* arrays, lacuna_packing packing, size_t* bytes);
/* Sets the pointers and strides so that both arrays lie in such a buffer. */
LACUNA_API lacuna_status lacuna_2_4_place(lacuna_2_4* arrays, lacuna_packing packing, void* buffer);
/* Narrows arrays to a range of its rows and columns. The columns begin at a multiple of 8, and end at one or at the
 * matrix's end. */
LACUNA_API lacuna_status lacuna_2_4_slice(lacuna_2_4* arrays, int64_t first_row, int64_t rows, int64_t first_col,
                                          int64_t cols);

/* Stream-ordered. pruned has dense's type and shape, and may be the same view. */
LACUNA_API lacuna_status lacuna_2_4_prune(lacuna_handle handle, const lacuna_dense* dense, lacuna_prune prune,
                                          const lacuna_dense* pruned);
/* With first_bad in device memory the call is stream-ordered and stores there -1, or the index
 * (batch item * rows + row) * ceil(cols / 4) + group of the first group with more than two non-zeros.
 * With NULL it waits for the answer, and returns LACUNA_NOT_2_4 with a message that names that group. */
LACUNA_API lacuna_status lacuna_2_4_check(lacuna_handle handle, const lacuna_dense* dense, int64_t* first_bad);
/* Prunes and compresses in one stream-ordered pass. LACUNA_PRUNE_NONE first checks as lacuna_2_4_check does, and
 * leaves the arrays untouched if a group is bad; the other modes store -1 in first_bad if it is given. */
LACUNA_API lacuna_status lacuna_2_4_compress(lacuna_handle handle, const lacuna_dense* dense, lacuna_prune prune,
                                             const lacuna_2_4* arrays, int64_t* first_bad);
/* Stream-ordered. dense has the arrays' type and shape. */
LACUNA_API lacuna_status lacuna_2_4_expand(lacuna_handle handle, const lacuna_2_4* arrays, const lacuna_dense* dense);

/* Copies nothing and does no device work: products read the arrays as they are then. */
LACUNA_API lacuna_status lacuna_sparse_wrap_2_4(lacuna_handle handle, const lacuna_2_4* arrays, lacuna_sparse* sparse);
/* The arrays of a 2:4 matrix, valid as long as it is. */
LACUNA_API lacuna_status lacuna_sparse_get_2_4(lacuna_sparse sparse, lacuna_2_4* arrays);

/* ---- Products ---- */

/* The parameters p and q are the epilogue's. One that has no default here must be set. */
typedef LACUNA_ENUM(lacuna_activation) {
  LACUNA_ACTIVATION_NONE = 0,
  LACUNA_ACTIVATION_RELU = 1,
  LACUNA_ACTIVATION_CLIPPED_RELU = 2, /* x > p ? min(x, q) : 0, with p = 0 by default */
  LACUNA_ACTIVATION_LEAKY_RELU = 3,   /* x > 0 ? x : p * x */
  LACUNA_ACTIVATION_GELU_TANH = 4,    /* times p, which is 1 by default */
  LACUNA_ACTIVATION_GELU_ERF = 5,
  LACUNA_ACTIVATION_SILU = 6,
  LACUNA_ACTIVATION_ABS = 7,
  LACUNA_ACTIVATION_SIGMOID = 8,
  LACUNA_ACTIVATION_TANH = 9 /* q * tanh(p * x), both 1 by default */
} lacuna_activation;

/* D = scale_d * activation(alpha * row_scale[i] * col_scale[j] * (A * B) + beta * C + bias) + residual.
 * Each view is optional, has its own type, and lives on the device. One row, one column or one batch item is
 * broadcast over D's. With beta = 0, C is not read; with alpha = 0, A and B are not. */
typedef struct lacuna_epilogue {
  size_t size;
  double alpha; /* 1 by default */
  double alpha_imag;
  double beta;
  double beta_imag;
  const lacuna_dense* c;            /* may be D, and so may scale_d and residual; no other input may overlap D */
  const lacuna_dense* device_alpha; /* a scalar, in place of alpha */
  const lacuna_dense* device_beta;  /* a scalar or one per row, in place of beta */
  const lacuna_dense* row_scale;    /* a scalar, or a vector of D's rows in either orientation */
  const lacuna_dense* col_scale;    /* a scalar, or a vector of D's columns in either orientation */
  const lacuna_dense* bias;         /* its shape gives its axis: lacuna_per_row or lacuna_per_col */
  const lacuna_dense* scale_d;      /* a scalar, or a factor for each element, as in SwiGLU */
  double p;                         /* the activation's parameters; at first NaN, which is not set */
  double q;
  lacuna_activation activation;
  int32_t reserved; /* 0 */
  const lacuna_dense* residual;
} lacuna_epilogue;

LACUNA_API lacuna_status lacuna_epilogue_init(lacuna_epilogue* epilogue, size_t size);

/* D = epilogue(A * B); NULL is the plain product. D's batch count is the product's. For a sparse matrix on the right,
 * multiply the transposes. A product runs on the handle's stream, never allocates device memory or waits, and can be
 * captured in a graph. */
LACUNA_API lacuna_status lacuna_spmm(lacuna_handle handle, lacuna_sparse a, const lacuna_dense* b,
                                     const lacuna_dense* d, const lacuna_epilogue* epilogue);
LACUNA_API lacuna_status lacuna_gemm(lacuna_handle handle, const lacuna_dense* a, const lacuna_dense* b,
                                     const lacuna_dense* d, const lacuna_epilogue* epilogue);
/* For a mixture of experts: batch item g of A multiplies the columns of B from ends[g - 1], or 0, up to ends[g], into
 * the same columns of D. ends is device memory, never descends, and stays within B's columns; later ones are left
 * alone. A is 2:4 or a bitmap, of f16, bf16 or f32. B and D are no batches, but the epilogue's views may be A's. */
LACUNA_API lacuna_status lacuna_spmm_grouped(lacuna_handle handle, lacuna_sparse a, const void* ends,
                                             lacuna_index_type ends_type, const lacuna_dense* b, const lacuna_dense* d,
                                             const lacuna_epilogue* epilogue);

/* ---- Which kernel runs. No product needs these calls; names of kernels change between versions ---- */

typedef struct lacuna_kernel {
  size_t size;
  const char* name;    /* lives as long as the library; "none" if there was nothing to do */
  int64_t splits;      /* the blocks that share one tile's range of K */
  double estimated_us; /* by the cost model; 0 where there is none */
} lacuna_kernel;

LACUNA_API lacuna_status lacuna_kernel_init(lacuna_kernel* kernel, size_t size);

/* What ran the handle's last product. */
LACUNA_API lacuna_status lacuna_last_kernel(lacuna_handle handle, lacuna_kernel* kernel);
/* All that could have run it, the cost model's favourite first; and every kernel of the handle's device.
 * Both set count to the full number, and fill at most capacity entries, whose size they read from the first. */
LACUNA_API lacuna_status lacuna_last_candidates(lacuna_handle handle, lacuna_kernel* kernels, size_t capacity,
                                                size_t* count);
LACUNA_API lacuna_status lacuna_list_kernels(lacuna_handle handle, lacuna_kernel* kernels, size_t capacity,
                                             size_t* count);
/* Later products use this kernel, and are refused if it cannot run them. NULL ends that. Splits of 0 leave their number
 * to the cost model. */
LACUNA_API lacuna_status lacuna_force_kernel(lacuna_handle handle, const lacuna_kernel* kernel);

/* A tuning overrides the cost model for the shapes that it names. lacuna_record_tuning adds the last product and the
 * kernel that ran it. Loading replaces the handle's tuning, and NULL clears it; a new handle loads the file that
 * the environment variable LACUNA_TUNING_FILE names, if it is for that device. Files of other releases load too. */
LACUNA_API lacuna_status lacuna_record_tuning(lacuna_handle handle);
LACUNA_API lacuna_status lacuna_save_tuning(lacuna_handle handle, const char* path);
LACUNA_API lacuna_status lacuna_load_tuning(lacuna_handle handle, const char* path);

/* ---- Initialisers ---- */

static inline lacuna_options lacuna_default_options(void) {
  lacuna_options options;
  lacuna_options_init(&options, sizeof options);
  return options;
}

static inline lacuna_epilogue lacuna_default_epilogue(void) {
  lacuna_epilogue epilogue;
  lacuna_epilogue_init(&epilogue, sizeof epilogue);
  return epilogue;
}

static inline lacuna_2_4 lacuna_2_4_shape(lacuna_type type, int64_t rows, int64_t cols) {
  lacuna_2_4 arrays;
  lacuna_2_4_init(&arrays, sizeof arrays, type, rows, cols);
  return arrays;
}

static inline lacuna_2_4 lacuna_empty_2_4(void) { return lacuna_2_4_shape(LACUNA_F32, 0, 0); }

static inline lacuna_device_info lacuna_empty_device_info(void) {
  lacuna_device_info info;
  lacuna_device_info_init(&info, sizeof info);
  return info;
}

static inline lacuna_sparse_info lacuna_empty_sparse_info(void) {
  lacuna_sparse_info info;
  lacuna_sparse_info_init(&info, sizeof info);
  return info;
}

static inline lacuna_kernel lacuna_empty_kernel(void) {
  lacuna_kernel kernel;
  lacuna_kernel_init(&kernel, sizeof kernel);
  return kernel;
}

#ifdef __cplusplus
}
#endif

#include <lacuna/compact.h>
#include <lacuna/training.h>
#include <lacuna/transforms.h>
#include <lacuna/unstructured.h>

#endif
