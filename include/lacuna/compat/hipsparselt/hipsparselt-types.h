/* hipSPARSELt's objects and enums, with its sizes and values. */
#ifndef LACUNA_HIPSPARSELT_TYPES_H
#define LACUNA_HIPSPARSELT_TYPES_H

#include <stdint.h>

/* In C++ an object that is only declared starts as zeros, which every call refuses as not initialised. */
#ifdef __cplusplus
#define LACUNA_HIPSPARSELT_ZEROS = {}
#else
#define LACUNA_HIPSPARSELT_ZEROS
#endif

/* Those of earlier releases, which have 11,024 bytes and no alignment, are accepted too. */
#define LACUNA_HIPSPARSELT_OBJECT(name)                                      \
  typedef struct name {                                                      \
    __attribute__((aligned(16))) uint8_t data[512] LACUNA_HIPSPARSELT_ZEROS; \
  } name

LACUNA_HIPSPARSELT_OBJECT(hipsparseLtHandle_t);
LACUNA_HIPSPARSELT_OBJECT(hipsparseLtMatDescriptor_t);
LACUNA_HIPSPARSELT_OBJECT(hipsparseLtMatmulDescriptor_t);
LACUNA_HIPSPARSELT_OBJECT(hipsparseLtMatmulAlgSelection_t);
LACUNA_HIPSPARSELT_OBJECT(hipsparseLtMatmulPlan_t);

#undef LACUNA_HIPSPARSELT_OBJECT
#undef LACUNA_HIPSPARSELT_ZEROS

/* Older names of types, accepted wherever a hipDataType is. The 8-bit floats are FNUZ. */
typedef enum {
  HIPSPARSELT_R_16F = 150,
  HIPSPARSELT_R_32F = 151,
  HIPSPARSELT_R_8I = 160,
  HIPSPARSELT_R_16BF = 168,
  HIPSPARSELT_R_8F = 170,
  HIPSPARSELT_R_8BF = 171
} hipsparseLtDatatype_t;

typedef enum { HIPSPARSELT_SPARSITY_50_PERCENT = 0 } hipsparseLtSparsity_t;

typedef enum {
  HIPSPARSELT_MAT_NUM_BATCHES = 0, /* int, 1 at first */
  HIPSPARSELT_MAT_BATCH_STRIDE = 1 /* int64_t, in elements; with 0, one matrix serves the whole batch */
} hipsparseLtMatDescAttribute_t;

/* The inputs' type alone decides: int8 sums in int32, f64 in f64, and all else in f32. */
typedef enum {
  HIPSPARSELT_COMPUTE_16F = 0,
  HIPSPARSELT_COMPUTE_32I = 1,
  HIPSPARSELT_COMPUTE_32F = 2,
  HIPSPARSELT_COMPUTE_TF32 = 3,
  HIPSPARSELT_COMPUTE_TF32_FAST = 4
} hipsparseLtComputetype_t;

/* A switch is an int, and 0 at first. The activation that was last switched on applies. */
typedef enum {
  HIPSPARSELT_MATMUL_ACTIVATION_RELU = 0,             /* switch: min(x > threshold ? x : 0, upper bound) */
  HIPSPARSELT_MATMUL_ACTIVATION_RELU_UPPERBOUND = 1,  /* float, infinity at first */
  HIPSPARSELT_MATMUL_ACTIVATION_RELU_THRESHOLD = 2,   /* float, 0 at first */
  HIPSPARSELT_MATMUL_ACTIVATION_GELU = 3,             /* switch: the tanh form, times the scaling */
  HIPSPARSELT_MATMUL_ACTIVATION_GELU_SCALING = 4,     /* float, 1 at first; setting it switches GELU on */
  HIPSPARSELT_MATMUL_ALPHA_VECTOR_SCALING = 5,        /* switch: alpha is a float for each row of D, on the device */
  HIPSPARSELT_MATMUL_BETA_VECTOR_SCALING = 6,         /* switch: so is beta; it switches alpha's vector on too */
  HIPSPARSELT_MATMUL_BIAS_STRIDE = 7,                 /* int64_t, between the batch's vectors; 0 at first */
  HIPSPARSELT_MATMUL_BIAS_POINTER = 8,                /* void*: a value for each row of D, on the device */
  HIPSPARSELT_MATMUL_ACTIVATION_ABS = 9,              /* switch */
  HIPSPARSELT_MATMUL_ACTIVATION_LEAKYRELU = 10,       /* switch: x > 0 ? x : alpha * x */
  HIPSPARSELT_MATMUL_ACTIVATION_LEAKYRELU_ALPHA = 11, /* float, 1 at first */
  HIPSPARSELT_MATMUL_ACTIVATION_SIGMOID = 12,         /* switch */
  HIPSPARSELT_MATMUL_ACTIVATION_TANH = 13,            /* switch: beta * tanh(alpha * x) */
  HIPSPARSELT_MATMUL_ACTIVATION_TANH_ALPHA = 14,      /* float, 1 at first */
  HIPSPARSELT_MATMUL_ACTIVATION_TANH_BETA = 15,       /* float, 1 at first */
  HIPSPARSELT_MATMUL_BIAS_TYPE = 16,                  /* hipDataType: at first A's if that has 16 bits, else f32 */
  HIPSPARSELT_MATMUL_SPARSE_MAT_POINTER = 17,         /* void*, never read */
  HIPSPARSELT_MATMUL_GATE_RESIDUAL_MAT_POINTER = 18,  /* void*; NULL for no gate */
  HIPSPARSELT_MATMUL_GATE_RESIDUAL_DESC = 19          /* a dense descriptor, or a pointer to one */
} hipsparseLtMatmulDescAttribute_t;

typedef enum { HIPSPARSELT_MATMUL_ALG_DEFAULT = 0 } hipsparseLtMatmulAlg_t;

/* Each is an int. They are kept, but the cost model chooses the kernel. */
typedef enum {
  HIPSPARSELT_MATMUL_ALG_CONFIG_ID = 0,
  HIPSPARSELT_MATMUL_ALG_CONFIG_MAX_ID = 1, /* always 1 */
  HIPSPARSELT_MATMUL_SEARCH_ITERATIONS = 2,
  HIPSPARSELT_MATMUL_SPLIT_K = 3,
  HIPSPARSELT_MATMUL_SPLIT_K_MODE = 4,
  HIPSPARSELT_MATMUL_SPLIT_K_BUFFERS = 5
} hipsparseLtMatmulAlgAttribute_t;

typedef enum {
  HIPSPARSELT_SPLIT_K_MODE_ONE_KERNEL = 0,
  HIPSPARSELT_SPLIT_K_MODE_TWO_KERNELS = 1
} hipsparseLtSplitKMode_t;

typedef enum { HIPSPARSELT_PRUNE_SPMMA_TILE = 0, HIPSPARSELT_PRUNE_SPMMA_STRIP = 1 } hipsparseLtPruneAlg_t;

#endif
