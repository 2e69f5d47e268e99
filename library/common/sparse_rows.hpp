// A sparse matrix as kernels read it entry by entry. Its offsets and indices may hold anything.
#pragma once

#include <cstdint>

#include "common/view.hpp"

namespace lacuna {

// CSR, or rows of equal length: blocked-ELL, in which some entries do not count, and 2:4.
struct SparseRows {
  Indices offsets;  // absent unless it is CSR that has entries
  Indices indices;
  View values;
  uint64_t entries = 0;    // that an item's offsets may reach
  int64_t block_size = 0;  // 0 for CSR
  int64_t width = 0;
  double block_reciprocal = 0;

  [[nodiscard]] LACUNA_HOST_DEVICE uint64_t start_of(int64_t item, int64_t row) const {
    return offsets.data != nullptr ? offsets.from_base(offsets.stored(item, row)) : row * width * block_size;
  }

  // A GPU takes a hundred instructions to divide in 64 bits. This is exact below 2^51.
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t block_of(int64_t place) const {
    return static_cast<int64_t>((static_cast<double>(place) + 0.5) * block_reciprocal);
  }

  // The column of an entry of blocked-ELL, which counts from the start of its row. It is negative in an empty slot and
  // in the part of a block that is past the last of k columns, and it is k under an index that names no block.
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t column_in_slots(int64_t item, int64_t row, int64_t entry, int64_t k) const {
    const int64_t slot = block_of(entry);
    const int64_t index = indices.stored(item, block_of(row) * width + slot);
    if (index == empty_slot) return -1;
    if (indices.from_base(index) > static_cast<uint64_t>(block_of(k - 1))) return k;
    const int64_t column = (index - indices.base - slot) * block_size + entry;
    return column < k ? column : -1;
  }
};

// A kernel that also multiplies zeros that the matrix does not store turns an infinity in B into NaN. From these, it
// computes each sum again that has come out not finite.
struct StoredEntries {
  int64_t k = 0;  // 0 where no sum needs that
  SparseRows a;
  View positions;  // of 2:4, in place of the indices
  View b;
  float scale = 1;        // of these values, over those that the kernel multiplies
  bool swapped = false;   // the kernel's columns are the rows of this A
  int64_t first_row = 0;  // of this A, for the kernel's first
};

// Where a GPU's product has met a bad offset or index. It lies in the host's memory, and is written in one store.
struct alignas(16) BadRow {
  static constexpr int64_t of_group_end = -2;  // in the place of a row

  int64_t item = -1;  // until there is one
  int64_t row = -1;
};

}  // namespace lacuna
