// Spreads the stored values of a span to their columns. Registers cannot be indexed, so the values pass through shared
// memory, where each lane has banks of its own.
#pragma once

#include "arch/bits.hpp"
#include "kernels/decoding/share.hpp"

namespace lacuna::decoding {

template <class C>
class SpanValues {
  using Shape = WaveShape<C>;
  static constexpr int value_bytes = Shape::value_bits / 8;
  static constexpr int cell_distance = C::lanes * 4 * value_bytes;
  static constexpr int line_bytes = C::lanes * span_bytes_in_shared(C::spec);
  static constexpr int values_offset = b_bytes_in_shared(C::spec);
  static constexpr int table_offset = values_offset + values_bytes_in_shared(C::spec);

 public:
  // Four values: a word of their low bytes, and one of their high bytes if they have any.
  using Cell = Words<value_bytes>;

  // A barrier must follow before the first spread().
  LACUNA_DEVICE SpanValues(const Share<C>& share, std::byte* memory)
      : cells_(memory + values_offset + share.wave * Shape::lines * line_bytes + share.lane * sizeof(Cell)),
        table_(memory + table_offset) {
    // For each nibble of the mask, a stored column selects the next of four bytes, and any other the fifth.
    const uint32_t nibble = threadIdx.x;
    const uint32_t is_stored = nibble * 0x204081 & 0x01010101;
    const uint32_t selector = (is_stored * 0x01010100 & is_stored * 3) | (is_stored ^ 0x01010101) * 4;
    if (nibble < 16) arch::store_shared(table_ + 4 * nibble, arch::native_selector(selector));
  }

  LACUNA_DEVICE void store(int line, int index, const Chunk& chunk) const {
    constexpr int cells = chunk_bytes / sizeof(Cell);
    LACUNA_UNROLL
    for (int i = 0; i < cells; ++i) {
      std::byte* to = cells_ + line * line_bytes + (index * cells + i) * cell_distance;
      if constexpr (value_bytes == 1) {
        arch::store_shared(to, chunk.word[i]);
      } else {
        const uint32_t* pairs = chunk.word + 2 * i;
        arch::store_shared(to, Cell{arch::permute_bytes(pairs[0], pairs[1], 0x06040200),
                                    arch::permute_bytes(pairs[0], pairs[1], 0x07050301)});
      }
    }
  }

  LACUNA_DEVICE void store_value(int line, unsigned place, const std::byte* value) const {
    LACUNA_UNROLL
    for (int byte = 0; byte < value_bytes; ++byte)
      arch::store_shared(cell_of(line, place) + 4 * byte + place % 4, value[byte]);
  }

  // Four columns, whose stored values begin at this place. Where nothing is stored, each byte is the low one of `fill`.
  [[nodiscard]] LACUNA_DEVICE Cell spread(int line, unsigned place, uint32_t nibble, uint32_t fill) const {
    const auto selector = arch::load_shared<uint32_t>(table_ + 4 * nibble);
    const auto first = arch::load_shared<Cell>(cell_of(line, place));
    const auto second = arch::load_shared<Cell>(cell_of(line, place) + cell_distance);
    Cell spread;
    LACUNA_UNROLL
    for (int i = 0; i < value_bytes; ++i) {
      spread.word[i] =
          arch::permute_natively(arch::funnel_shift(first.word[i], second.word[i], 8 * place), fill, selector);
    }
    return spread;
  }

 private:
  [[nodiscard]] LACUNA_DEVICE std::byte* cell_of(int line, unsigned place) const {
    return cells_ + line * line_bytes + place / 4 * cell_distance;
  }

  std::byte* cells_;
  std::byte* table_;
};

}  // namespace lacuna::decoding
