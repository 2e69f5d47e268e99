/* Compact weights: quantised 2:4, and bitmaps, which may be quantised too. lacuna.h includes this header, and
 * docs/compact.md is the guide to it.
 *
 * Such a matrix has the type f16, bf16 or f32, whatever it stores, and so has the B that it multiplies. A code stands
 * for the weight (code - zero point) * scale, computed in f32 and rounded to the nearest value of that type. */
#ifndef LACUNA_COMPACT_H
#define LACUNA_COMPACT_H

#include <lacuna/lacuna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A bitmap has an offset for each segment of a row, which has so many columns. */
#define LACUNA_BITMAP_SEGMENT 256

typedef struct lacuna_quantization {
  size_t size;
  lacuna_codes codes;
  int32_t zero_points; /* whether integer codes span each group's own range, and not one that is symmetric about 0 */
  int64_t group_size;  /* the columns that share a scale: a power of two from 32 on, or 0 for a whole row */
} lacuna_quantization;

/* Its group size is 128 for int4, and else 0. */
LACUNA_API lacuna_status lacuna_quantization_init(lacuna_quantization* quantization, size_t size, lacuna_codes codes);

/* Makes a copy of a 2:4 matrix or a bitmap, with the nearest code for each value. Its scales have the matrix's type.
 * A value that is not finite is refused. It has ended when it returns. */
LACUNA_API lacuna_status lacuna_sparse_quantize(lacuna_handle handle, lacuna_sparse sparse,
                                                const lacuna_quantization* quantization, lacuna_sparse* quantized);

/* No array has gaps, and the rows of all batch items follow each other: R of them. G is ceil(cols / group_size), or 1.
 *
 * 2:4     values[R][2 * ceil(cols / 4)] and pattern[R][ceil(cols / 8)] are lacuna_2_4's values and positions. Two int4
 *         codes share a byte, the first in its low half. A place that stores nothing holds its zero point.
 * bitmap  Bit j % 8 of pattern[R][j / 8] is set where column j is stored. values[entries] has those in the order of
 *         their rows and columns. offsets[R * ceil(cols / LACUNA_BITMAP_SEGMENT) + 1] says where each segment's begin.
 */
typedef struct lacuna_compact {
  size_t size;
  lacuna_format format;
  lacuna_type type;
  lacuna_codes codes;     /* integers are signed. Without codes, which only a bitmap may be, values has the type */
  lacuna_type scale_type; /* type, or f32 */
  lacuna_index_type offset_type; /* of a bitmap */
  int32_t reserved;              /* 0 */
  int64_t rows;
  int64_t cols;
  int64_t batch_count;
  int64_t group_size;
  int64_t entries; /* of a bitmap, over all batch items */
  void* values;
  const uint8_t* pattern;
  const void* offsets;
  const void* scales;        /* [R][G], with any codes */
  const int8_t* zero_points; /* [R][G], or NULL for 0. Of int4's, only the low four bits count */
} lacuna_compact;

/* One item without arrays or codes, with scales of its type and 32-bit offsets. */
LACUNA_API lacuna_status lacuna_compact_init(lacuna_compact* arrays, size_t size, lacuna_format format,
                                             lacuna_type type, int64_t rows, int64_t cols);

/* Copies nothing and does no device work: products read the arrays as they are then. Bad offsets fare as CSR's do. */
LACUNA_API lacuna_status lacuna_sparse_wrap_compact(lacuna_handle handle, const lacuna_compact* arrays,
                                                    lacuna_sparse* sparse);
/* The arrays of a bitmap or of a quantised matrix, valid as long as it is. */
LACUNA_API lacuna_status lacuna_sparse_get_compact(lacuna_sparse sparse, lacuna_compact* arrays);

/* ---- Initialisers ---- */

static inline lacuna_quantization lacuna_default_quantization(lacuna_codes codes) {
  lacuna_quantization quantization;
  lacuna_quantization_init(&quantization, sizeof quantization, codes);
  return quantization;
}

static inline lacuna_compact lacuna_compact_shape(lacuna_format format, lacuna_type type, int64_t rows, int64_t cols) {
  lacuna_compact arrays;
  lacuna_compact_init(&arrays, sizeof arrays, format, type, rows, cols);
  return arrays;
}

static inline lacuna_compact lacuna_empty_compact(void) {
  return lacuna_compact_shape(LACUNA_FORMAT_BITMAP, LACUNA_F32, 0, 0);
}

#ifdef __cplusplus
}
#endif

#endif
