// The arrays of a conversion's result. They hold garbage.
#pragma once

#include "formats/conversion.hpp"

namespace lacuna {

// An array for indices from 0 to largest.
inline Indices allocate_indices(Arena& arena, int64_t count, int64_t largest, lacuna_index_type type, int32_t base,
                                const char* field) {
  const bool fits = largest + base <= INT32_MAX;
  if (type == LACUNA_INDEX_I32 && !fits) {
    fail(LACUNA_INVALID_SIZE, "conversion.", field, " is LACUNA_INDEX_I32, but must hold ", largest + base);
  }
  Indices indices{.wide = type == LACUNA_INDEX_I64 || !fits, .base = base};
  indices.data = arena.allocate(count, indices.bytes());
  return indices;
}

// The items of a batch are stacked: their offsets and entries follow each other.
inline Csr allocate_csr(const Matrix& shape, int64_t entries, const IndexForm& form, bool has_values, Arena& result) {
  const auto [rows, cols, batch] = shape.extents;
  Csr csr{.offsets = allocate_indices(result, batch * rows + 1, entries, form.offset_type, form.base, "offset_type"),
          .indices = allocate_indices(result, entries, cols - 1, form.index_type, form.base, "index_type"),
          .values = {.data = result.allocate(has_values ? entries : 0, size_of(shape.type)),
                     .type = shape.type,
                     .col_stride = 1},
          .entries = entries};
  csr.offsets.batch_stride = batch > 1 ? rows : 0;
  return csr;
}

inline BlockedEll allocate_blocked_ell(const Matrix& shape, int64_t size, int64_t width, const IndexForm& form,
                                       Arena& result) {
  const auto [rows, cols, batch] = shape.extents;
  const int64_t slots = ceil_div(rows, size) * width;
  BlockedEll ell{.indices = allocate_indices(result, batch * slots, ceil_div(cols, size) - 1, form.index_type,
                                             form.base, "index_type"),
                 .values = {.data = result.allocate(batch * rows * width, size * size_of(shape.type)),
                            .type = shape.type,
                            .row_stride = width * size,
                            .col_stride = 1,
                            .batch_stride = batch > 1 ? rows * width * size : 0},
                 .block_size = size,
                 .width = width};
  ell.indices.batch_stride = batch > 1 ? slots : 0;
  return ell;
}

}  // namespace lacuna
