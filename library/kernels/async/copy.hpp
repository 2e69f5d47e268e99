// Moves tiles from global to shared memory, past the registers.
#pragma once

#include <type_traits>

#include "kernels/operands/cursor.hpp"

namespace lacuna::async {

// A thread's pieces of a wide source's tiles.
template <class Copies, class Map>
class AsyncPieces {
 public:
  LACUNA_DEVICE explicit AsyncPieces(const Source& source)
      : line_stride_(source.line_stride),
        offset_(map().first_line() * line_stride_ + first_byte()),
        padded_(source.padded) {}

  // Ragged says whether a line may end inside a piece.
  template <bool Ragged, class Tile>
  LACUNA_DEVICE void start(const Window& window, const Tile& tile) const {
    if (!map().takes_part()) return;
    const int left = map().elements_left(window) * Map::element_bytes;
    const int lines = left > 0 ? window.lines - map().first_line() : 0;
    const std::byte* from = window.origin + offset_;
    if (Ragged && !padded_ && lines > 0 && left < Map::piece_bytes) return start_cut(from, tile, lines, left);
    LACUNA_UNROLL
    for (int i = 0; i < Map::rounds; ++i, from += round_stride()) {
      Copies::template start<Map::piece_bytes>(place_of(tile, i), from, Map::line_of(i) < lines);
    }
  }

 private:
  LACUNA_DEVICE static Map map() { return {threadIdx.x}; }
  LACUNA_DEVICE static int first_byte() { return map().first_element() * Map::element_bytes; }
  [[nodiscard]] LACUNA_DEVICE int64_t round_stride() const { return Map::round_lines * line_stride_; }

  template <class Tile>
  LACUNA_DEVICE static std::byte* place_of(const Tile& tile, int round) {
    return tile.at(map().first_line() + Map::line_of(round), first_byte());
  }

  // Pieces of which only so many bytes exist go word by word. No copy is narrower, so the word in which a line ends
  // passes through a register.
  template <class Tile>
  LACUNA_DEVICE void start_cut(const std::byte* from, const Tile& tile, int lines, int bytes) const {
    using Element = std::conditional_t<Map::element_bytes == 2, uint16_t, uint8_t>;
    const int cut = bytes & ~3;
    uint32_t last_words[Map::rounds] = {};
    LACUNA_UNROLL
    for (int i = 0; i < Map::rounds; ++i) {
      LACUNA_UNROLL
      for (int byte = 0; byte < 4 - Map::element_bytes; byte += Map::element_bytes) {
        if (Map::line_of(i) >= lines || cut + byte >= bytes) continue;
        last_words[i] |= uint32_t{arch::load_global<Element>(from + (i * round_stride() + cut + byte))} << 8 * byte;
      }
    }
    LACUNA_ROLLED
    for (int byte = 0; byte < Map::piece_bytes; byte += 4) {
      if (byte == cut) continue;
      LACUNA_UNROLL
      for (int i = 0; i < Map::rounds; ++i) {
        Copies::template start<4>(place_of(tile, i) + byte, from + (i * round_stride() + byte),
                                  byte < cut && Map::line_of(i) < lines);
      }
    }
    LACUNA_UNROLL
    for (int i = 0; i < Map::rounds; ++i) arch::store_shared(place_of(tile, i) + cut, last_words[i]);
  }

  int64_t line_stride_;
  int64_t offset_;
  bool padded_;
};

// Copies tiles of K straight into shared memory.
template <class C, class Copies>
class StageCopier {
 public:
  LACUNA_DEVICE explicit StageCopier(const StagedArguments& arguments)
      : values_(arguments.values), positions_(arguments.positions), b_(arguments.b) {}

  LACUNA_DEVICE void start(const Cursor<C>& cursor, const Stage<C>& stage) const {
    cursor.is_ragged() ? start<true>(cursor, stage) : start<false>(cursor, stage);
  }

 private:
  template <bool Ragged>
  LACUNA_DEVICE void start(const Cursor<C>& cursor, const Stage<C>& stage) const {
    b_.template start<Ragged>(cursor.b(), stage.b);
    values_.template start<Ragged>(cursor.values(), stage.values);
    if constexpr (C::is_2_4) positions_.template start<Ragged>(cursor.positions(), stage.positions);
  }

  AsyncPieces<Copies, typename Stage<C>::Values::Map> values_;
  AsyncPieces<Copies, typename Stage<C>::PositionsMap> positions_;
  AsyncPieces<Copies, typename Stage<C>::B::Map> b_;
};

}  // namespace lacuna::async
