// The caller's description of 2:4 arrays: its checks, and its layout in one buffer.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>

#include "api/views.hpp"

namespace lacuna {

inline Dimensions extents_of(const lacuna_2_4& arrays) {
  return {.rows = arrays.rows, .cols = arrays.cols, .batch = arrays.batch_count};
}

// Checks everything, pointers too.
Structured check_arrays(const lacuna_2_4& arrays, Access access);
// The values, as a dense matrix of their own.
Operand values_of(const lacuna_2_4& arrays, Access access);

size_t packed_bytes(const lacuna_2_4& arrays, lacuna_packing packing);
void place(lacuna_2_4& arrays, lacuna_packing packing, std::byte* buffer);

}  // namespace lacuna
