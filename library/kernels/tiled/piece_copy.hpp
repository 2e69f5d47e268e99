// Moves tiles of 8 and 16 bits from global to shared memory, through registers.
#pragma once

#include <algorithm>
#include <type_traits>

#include "arch/hints.hpp"
#include "kernels/shared/stage.hpp"

namespace lacuna::tiled {

// A thread's pieces of a tile, on their way through its registers. Blank is a word of what does not exist.
template <class Map, uint32_t Blank = 0>
class Pieces {
 public:
  using Piece = Words<Map::piece_bytes / 4>;
  static constexpr int count = Map::rounds * Map::depth;

  // For a wide source and a tile that exists in full.
  LACUNA_DEVICE void fetch_whole(Map map, const Source& source, const Window& window) {
    if (!map.takes_part()) return;
    const std::byte* first =
        window.origin + (map.first_line() * source.line_stride + map.first_element() * Map::element_bytes);
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      pieces_[i] = arch::load_global<Piece>(first + Map::line_of(i) * source.line_stride);
    }
  }

  LACUNA_DEVICE void fetch(Map map, const Source& source, const Window& window) {
    clear();
    const int lines = window.lines - map.first_line();
    const int elements = map.elements_left(window);
    if (lines <= 0 || elements <= 0) return;
    const std::byte* first =
        window.origin + (map.first_line() * source.line_stride + map.first_element() * source.element_stride);
    if (source.wide && elements >= Map::piece_elements) {
      LACUNA_UNROLL
      for (int i = 0; i < count; ++i) {
        if (Map::line_of(i) < lines)
          pieces_[i] = arch::load_global<Piece>(first + Map::line_of(i) * source.line_stride);
      }
    } else {
      gather(source, first, lines, elements < Map::piece_elements ? elements : Map::piece_elements);
    }
  }

  template <class AddressOf>
  LACUNA_DEVICE void fetch_at(AddressOf address_of) {
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) pieces_[i] = arch::load_global<Piece>(address_of(i));
  }

  LACUNA_DEVICE void clear() {
    const uint32_t blank = arch::fresh_copy(Blank);
    LACUNA_UNROLL
    for (Piece& piece : pieces_) {
      LACUNA_UNROLL
      for (uint32_t& word : piece.word) word = blank;
    }
  }

  // convert turns a piece into what shared memory holds of it.
  template <class Tile, class Convert>
  LACUNA_DEVICE void store_to_lds(Map map, const Tile& tile, Convert convert) const {
    if (!map.takes_part()) return;
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      const auto piece = convert(pieces_[i]);
      arch::store_shared(tile.at(map.first_line() + Map::line_of(i), map.thread % Map::across * sizeof piece), piece);
    }
  }

  // The source's lines become the tile's columns.
  template <class Tile, class Convert>
  LACUNA_DEVICE void store_transposed_to_lds(Map map, const Tile& tile, Convert convert) const {
    static_assert(Tile::skew == Map::piece_elements);
    constexpr int bytes = chunk_bytes / Map::piece_elements;
    if (!map.takes_part()) return;
    LACUNA_UNROLL
    for (int first = 0; first < count; first += Map::depth) {
      Chunk chunks[Map::depth];
      LACUNA_UNROLL
      for (int i = 0; i < Map::depth; ++i) chunks[i] = convert(pieces_[first + i]);
      LACUNA_UNROLL
      for (int element = 0; element < Map::piece_elements; ++element) {
        Words<Map::depth * bytes / 4> column;
        LACUNA_UNROLL
        for (int w = 0; w < Map::depth * bytes / 4; ++w)
          column.word[w] = column_word<bytes>(chunks + w * 4 / bytes, element);
        arch::store_shared(tile.at(map.first_element() + element, (map.first_line() + Map::line_of(first)) * bytes),
                           column);
      }
    }
  }

 private:
  // Element by element, last first, each shifted in from below: a rolled loop that indexes no register.
  LACUNA_DEVICE void gather(const Source& source, const std::byte* first, int lines, int elements) {
    using Element = std::conditional_t<Map::element_bytes == 2, uint16_t, uint8_t>;
    constexpr int bits = 8 * Map::element_bytes;
    LACUNA_ROLLED
    for (int element = elements - 1; element >= 0; --element) {
      const std::byte* address = first + element * source.element_stride;
      LACUNA_UNROLL
      for (int i = 0; i < count; ++i) {
        uint32_t (&word)[Map::piece_bytes / 4] = pieces_[i].word;
        LACUNA_UNROLL
        for (int w = Map::piece_bytes / 4 - 1; w > 0; --w) word[w] = word[w] << bits | word[w - 1] >> (32 - bits);
        // A missing line reads the first again: a branch here would make each load wait for the one before.
        const bool exists = Map::line_of(i) < lines;
        const uint32_t code =
            *reinterpret_cast<const Element*>(address + (exists ? Map::line_of(i) : 0) * source.line_stride);
        word[0] = word[0] << bits | (exists ? code : static_cast<Element>(Blank));
      }
    }
  }

  // One element of as many chunks as fill a word.
  template <int Bytes>
  LACUNA_DEVICE static uint32_t column_word(const Chunk* chunks, int element) {
    const auto word = [&](int chunk) { return chunks[chunk].word[element * Bytes / 4]; };
    const uint32_t halves = element % 2 == 0 ? 0x05040100 : 0x07060302;
    if constexpr (Bytes == 2) {
      return arch::permute_bytes(word(0), word(1), halves);
    } else {
      const uint32_t zipped = element % 4 < 2 ? 0x05010400 : 0x07030602;
      return arch::permute_bytes(arch::permute_bytes(word(0), word(1), zipped),
                                 arch::permute_bytes(word(2), word(3), zipped), halves);
    }
  }

  Piece pieces_[count];
};

}  // namespace lacuna::tiled
