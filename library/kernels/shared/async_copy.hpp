// Moves tiles from global to shared memory, past the registers.
#pragma once

#include <type_traits>

#include "kernels/shared/tile_copy.hpp"

namespace lacuna {

// A thread's pieces of a wide source's tiles.
template <class Copies, class Deal>
class AsyncPieces {
 public:
  LACUNA_DEVICE explicit AsyncPieces(const Source& source)
      : line_stride_(source.line_stride),
        offset_(deal().first_line() * line_stride_ + first_byte()),
        padded_(source.padded) {}

  // Ragged says whether a line may end inside a piece.
  template <bool Ragged, class Tile>
  LACUNA_DEVICE void start(const Window& window, const Tile& tile) const {
    if (!deal().takes_part()) return;
    const int left = deal().elements_left(window) * Deal::element_bytes;
    const int lines = left > 0 ? window.lines - deal().first_line() : 0;
    const std::byte* from = window.origin + offset_;
    if (Ragged && !padded_ && lines > 0 && left < Deal::piece_bytes) return start_cut(from, tile, lines, left);
    LACUNA_UNROLL
    for (int i = 0; i < Deal::rounds; ++i, from += round_stride()) {
      Copies::template start<Deal::piece_bytes>(place_of(tile, i), from, Deal::line_of(i) < lines);
    }
  }

 private:
  LACUNA_DEVICE static Deal deal() { return {threadIdx.x}; }
  LACUNA_DEVICE static int first_byte() { return deal().first_element() * Deal::element_bytes; }
  [[nodiscard]] LACUNA_DEVICE int64_t round_stride() const { return Deal::round_lines * line_stride_; }

  template <class Tile>
  LACUNA_DEVICE static std::byte* place_of(const Tile& tile, int round) {
    return tile.at(deal().first_line() + Deal::line_of(round), first_byte());
  }

  // Pieces of which only so many bytes exist go word by word. No copy is narrower, so the word in which a line ends
  // passes through a register.
  template <class Tile>
  LACUNA_DEVICE void start_cut(const std::byte* from, const Tile& tile, int lines, int bytes) const {
    using Element = std::conditional_t<Deal::element_bytes == 2, uint16_t, uint8_t>;
    const int cut = bytes & ~3;
    uint32_t last_words[Deal::rounds] = {};
    LACUNA_UNROLL
    for (int i = 0; i < Deal::rounds; ++i) {
      LACUNA_UNROLL
      for (int byte = 0; byte < 4 - Deal::element_bytes; byte += Deal::element_bytes) {
        if (Deal::line_of(i) >= lines || cut + byte >= bytes) continue;
        last_words[i] |= uint32_t{arch::load_global<Element>(from + (i * round_stride() + cut + byte))} << 8 * byte;
      }
    }
    LACUNA_ROLLED
    for (int byte = 0; byte < Deal::piece_bytes; byte += 4) {
      if (byte == cut) continue;
      LACUNA_UNROLL
      for (int i = 0; i < Deal::rounds; ++i) {
        Copies::template start<4>(place_of(tile, i) + byte, from + (i * round_stride() + byte),
                                  byte < cut && Deal::line_of(i) < lines);
      }
    }
    LACUNA_UNROLL
    for (int i = 0; i < Deal::rounds; ++i) arch::store_shared(place_of(tile, i) + cut, last_words[i]);
  }

  int64_t line_stride_;
  int64_t offset_;
  bool padded_;
};

}  // namespace lacuna
