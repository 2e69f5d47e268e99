#pragma once

#include "arch/device.hpp"

namespace lacuna {

// Lines of bytes in shared memory. Each line's 16-byte chunks are swizzled, so that the same chunk of any eight
// neighbouring lines lies in different banks. With a Skew, that also holds for eight lines that are Skew apart, which
// is how a transposing store writes. A store that spans fewer than eight times Skew lines needs only that Span.
template <int Lines, int LineBytes, int Skew = 0, int Span = 8>
struct SharedTile {
  static constexpr int bytes = Lines * LineBytes;
  static constexpr int line_bytes = LineBytes;
  static constexpr int skew = Skew;

  static constexpr int period = Skew == 0 ? 8 : Span * Skew;  // lines, after which the swizzle repeats

  std::byte* base;

  // The lines from a multiple of the period on. The compiler cannot tell that their addresses differ from the first
  // lines' by a constant, and would keep a register for each.
  [[nodiscard]] LACUNA_DEVICE SharedTile from(int line) const { return {base + line * LineBytes}; }

  [[nodiscard]] LACUNA_DEVICE std::byte* at(unsigned line, unsigned byte) const { return base + offset(line, byte); }

  LACUNA_DEVICE static unsigned offset(unsigned line, unsigned byte) {
    constexpr unsigned all_banks = 128;
    constexpr unsigned lines_across_banks = LineBytes < all_banks ? all_banks / LineBytes : 1;
    constexpr unsigned chunks = LineBytes <= chunk_bytes ? 1 : 8 / lines_across_banks;
    unsigned swizzle = line / lines_across_banks;
    if constexpr (Skew != 0) swizzle ^= line / Skew % Span;
    return line * LineBytes + (byte ^ (swizzle % chunks * chunk_bytes));
  }
};

}  // namespace lacuna
