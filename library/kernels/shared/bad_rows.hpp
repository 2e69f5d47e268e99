// What a kernel does with a row whose offsets or indices point outside the operands. It cannot fail, so it leaves NaN
// in the row, and a note for the next call that waits.
#pragma once

#include "kernels/shared/epilogue.hpp"

namespace lacuna {

LACUNA_DEVICE void report_bad_row(BadRow* note, int64_t item, int64_t row) {
  arch::store_global(reinterpret_cast<std::byte*>(note), BadRow{item, row});
}

// The integers have no NaN, and get 0.
LACUNA_DEVICE void store_nan(const Output& output, const Run& run) {
  const lacuna_type type = output.d.type;
  const bool is_fnuz = type == LACUNA_F8_E4M3_FNUZ || type == LACUNA_F8_E5M2_FNUZ;
  const uint8_t nan_byte = is_fnuz ? 0x80 : 0xff;
  const auto fill = static_cast<std::byte>(type == LACUNA_I8 || type == LACUNA_I32 ? 0 : nan_byte);
  const int bytes = size_of(type);
  LACUNA_ROLLED
  for (int i = 0; i < run.count; ++i) {
    std::byte* to = output.d.data + output.d.index(run.item, run.line, run.first + run.offset(i)) * bytes;
    LACUNA_ROLLED
    for (int byte = 0; byte < bytes; ++byte) to[byte] = fill;
  }
}

}  // namespace lacuna
