// What both kinds of SDDMM kernel are given, and how they store a value.
#pragma once

#include "kernels/sample/catalog.hpp"
#include "kernels/shared/bad_rows.hpp"
#include "kernels/shared/precise_epilogue.hpp"
#include "kernels/shared/recompute.hpp"
#include "kernels/shared/stage.hpp"

namespace lacuna::sample {

// In the place of a column of B.
inline constexpr int64_t padding = -1;
inline constexpr int64_t bad_column = -2;

struct Arguments {
  int64_t m;
  int64_t k;
  Source a;               // its lines are the rows
  Source b;               // its lines are the columns
  StoredEntries pattern;  // whose k counts the columns of B
  uint32_t first_block;
  bool has_chiplets;
  BadRow* bad_row;
  Output output;  // never transposed

  // Of a place in a row of 2:4 or blocked-ELL.
  [[nodiscard]] LACUNA_DEVICE int64_t column_at(uint32_t item, int64_t row, int64_t place) const {
    const uint64_t column = column_of(pattern, item, row, place);
    if (column < static_cast<uint64_t>(pattern.k)) return static_cast<int64_t>(column);
    return pattern.positions.data == nullptr && column == static_cast<uint64_t>(pattern.k) ? bad_column : padding;
  }
};

// The epilogue is for the places that have a column.
template <class Accumulator>
LACUNA_DEVICE void store_value(const Output& output, uint32_t item, int64_t line, int64_t place, int64_t column,
                               Accumulator sum) {
  Accumulator value[1] = {column == padding ? Accumulator{} : number_of<Accumulator>(NAN, NAN)};
  const int64_t index = output.d.index(item, line, place);
  if constexpr (std::is_same_v<Accumulator, float>) {
    if (column >= 0) {
      value[0] = sum;
      apply_steps(output, {item, line, place, 0, 0, 1}, value);
    }
    if (output.d.type != LACUNA_F32) {
      const uint32_t code =
          output.d.type == LACUNA_F16 ? arch::to_f16_pair(value[0], 0) : arch::to_bf16_pair(value[0], 0);
      reinterpret_cast<uint16_t*>(output.d.data)[index] = static_cast<uint16_t>(code);
      return;
    }
  } else if (column >= 0) {
    value[0] = finished_element(output, item, line, place, sum);
  }
  reinterpret_cast<Accumulator*>(output.d.data)[index] = value[0];
}

}  // namespace lacuna::sample
