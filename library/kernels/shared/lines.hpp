#pragma once

#include "arch/hints.hpp"
#include "common/problem.hpp"

namespace lacuna {

// Contiguous lines. Strides count bytes.
struct ByteLines {
  const std::byte* data;
  int64_t batch_stride;
  int64_t stride;

  [[nodiscard]] LACUNA_DEVICE const std::byte* at(uint32_t item, uint32_t line, uint32_t byte) const {
    return data + (item * batch_stride + line * stride + byte);
  }
};

inline ByteLines byte_rows(const View& view) {
  const int bytes = size_of(view.type);
  return {view.data, view.batch_stride * bytes, view.row_stride * bytes};
}

// Hides how an address came about, or the compiler would work out each piece's from the start, or hold them all.
LACUNA_DEVICE const std::byte* opaque(const std::byte* address) { return arch::fresh_copy(arch::in_register(address)); }

}  // namespace lacuna
