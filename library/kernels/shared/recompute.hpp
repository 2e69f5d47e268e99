// Computes the sums that are not finite again, from the stored entries alone. Zero times infinity is NaN, so every sum
// that a zero of a repacked or expanded matrix has spoilt is among them.
#pragma once

#include "common/complex.hpp"
#include "kernels/shared/epilogue.hpp"

namespace lacuna {

template <class T>
LACUNA_DEVICE bool is_finite(T value) {
  if constexpr (is_complex_number<T>) {
    return is_finite(value.real) && is_finite(value.imag);
  } else {
    return std::fabs(value) < T{INFINITY};
  }
}

// Inputs of every narrower type are summed in float.
template <class Accumulator>
LACUNA_DEVICE Accumulator input_element(const View& view, int64_t index) {
  if constexpr (std::is_same_v<Accumulator, float>) {
    if (view.type == LACUNA_F16) return arch::from_f16(element<uint16_t>(view, index));
    if (view.type == LACUNA_BF16) return decode_bf16(element<uint16_t>(view, index));
    if (view.type != LACUNA_F32) return decode(element<uint8_t>(view, index), minifloat_of(view.type));
  }
  return conjugated_if(view.conjugate, element<Accumulator>(view, index));
}

// Not below K if the entry does not count. It counts from the start of its row, but in CSR from that of the arrays.
LACUNA_DEVICE uint64_t column_of(const StoredEntries& stored, int64_t item, int64_t row, int64_t entry) {
  const SparseRows& a = stored.a;
  if (a.block_size == 0) return a.indices.from_base(a.indices.stored(item, entry));
  if (stored.positions.data == nullptr) return a.column_in_slots(item, row, entry, stored.k);
  const uint32_t byte = element<uint8_t>(stored.positions, stored.positions.index(item, row, entry >> 2));
  return (entry >> 1 << 2) + (byte >> (2 * (entry & 3)) & 3);
}

// arguments() is asked for each value where it is used, so that none holds a register through the loop.
template <class Accumulator, class Arguments>
LACUNA_DEVICE Accumulator sum_of_stored_entries(Arguments arguments, int64_t item, int64_t row, int64_t col) {
  const SparseRows& rows = arguments().a;
  const bool is_csr = rows.block_size == 0;
  uint64_t entry = is_csr ? rows.start_of(item, row) : 0;
  const uint64_t end = std::min(rows.start_of(item, is_csr ? row + 1 : 1), rows.entries);
  Accumulator sum = {};
  // No further term changes a NaN, so a B that is full of them costs little.
  LACUNA_ROLLED
  for (; entry < end && sum == sum; ++entry) {  // NOLINT(misc-redundant-expression)
    const uint64_t column = column_of(arguments(), item, row, entry);
    if (column >= static_cast<uint64_t>(arguments().k)) continue;
    const View& values = arguments().a.values;
    const int64_t place = item * values.batch_stride + (is_csr ? 0 : row * values.row_stride) + entry;
    const Accumulator value =
        values.data == nullptr ? number_of<Accumulator>(1) : input_element<Accumulator>(values, place);
    const View& b = arguments().b;
    sum = multiply_add(value, input_element<Accumulator>(b, b.index(item, column, col)), sum);
  }
  if constexpr (std::is_same_v<Accumulator, float>) sum *= arguments().scale;
  return sum;
}

// The kernel's arguments have an Output.
template <class Arguments, class Accumulator>
LACUNA_DEVICE void recompute_non_finite(const Arguments& arguments, const Run& run, Accumulator (&acc)[run_length]) {
  if constexpr (!std::is_integral_v<Accumulator>) {
    bool are_finite = true;
    LACUNA_UNROLL
    for (const Accumulator& sum : acc) are_finite &= is_finite(sum);
    if (are_finite || !arch::fresh_arguments(arguments).output.recomputes) return;
    const auto stored = [&]() -> const StoredEntries& { return arch::cold_arguments(arguments).output.stored; };
    transform_rolled(acc, [&](Accumulator sum, int i) {
      if (i >= run.count || is_finite(sum)) return sum;
      const bool lines_are_rows = arch::fresh_arguments(arguments).output.transposed == stored().swapped;
      const int64_t place = run.first + run.offset(i);
      const int64_t row = stored().first_row + (lines_are_rows ? run.line : place);
      return sum_of_stored_entries<Accumulator>(stored, run.item, row, lines_are_rows ? place : run.line);
    });
  }
}

}  // namespace lacuna
