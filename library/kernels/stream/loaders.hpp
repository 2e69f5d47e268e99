// The two ways to load a piece of so many Bytes. If it exists, its line has `left` bytes from its start on, and else it
// is zeros. Neither reads a byte outside the operand.
#pragma once

#include "arch/slices.hpp"
#include "kernels/shared/lines.hpp"

namespace lacuna::stream {

// The elements of 16 bits that the pieces of two rows have in one column.
template <int Count>
LACUNA_DEVICE uint32_t column_pair(const Words<Count>& upper, const Words<Count>& lower, int col) {
  return arch::permute_bytes(upper.word[col / 2], lower.word[col / 2], col % 2 == 0 ? 0x05040100 : 0x07060302);
}

// For pieces that lie wholly inside their operand, or wholly outside.
struct WholeLoader {
  static constexpr bool minds_edges = false;

  template <int Bytes>
  LACUNA_DEVICE WordsFor<Bytes> load(const std::byte* address, bool exists, int /*left*/) const {
    return arch::load_or_zero<Bytes>(address, exists);
  }
};

// Takes the whole words one by one, and then the last one's half and byte.
class EdgeLoader {
 public:
  static constexpr bool minds_edges = true;

  template <int Bytes>
  LACUNA_DEVICE WordsFor<Bytes> load(const std::byte* address, bool exists, int left) {
    // Left alone, clang would work out all addresses and conditions first, and spill them.
    if (++pieces_ % 4 == 0) arch::keep_order();
    const int bytes = exists ? (left < Bytes ? left : Bytes) : 0;
    const uint32_t half = arch::load_or_zero<2>(address + (bytes & ~3), (bytes & 2) != 0).word[0];
    const uint32_t byte = arch::load_or_zero<1>(address + (bytes & ~1), (bytes & 1) != 0).word[0];
    const uint32_t last = half | byte << 8 * (bytes & 2);
    if constexpr (Bytes < 4) {
      return {last};
    } else {
      WordsFor<Bytes> piece;
      LACUNA_UNROLL
      for (int i = 0; i < Bytes / 4; ++i)
        piece.word[i] = arch::load_or_zero<4>(address + 4 * i, i < bytes >> 2).word[0] | (i == bytes >> 2 ? last : 0);
      return piece;
    }
  }

 private:
  int pieces_ = 0;
};

}  // namespace lacuna::stream
