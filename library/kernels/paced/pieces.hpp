// Which thread fetches which pieces of an operand's tile, and where they lie in its buffer.
#pragma once

#include "kernels/paced/arguments.hpp"
#include "kernels/paced/layout.hpp"

namespace lacuna::paced {

// A piece's first element, within the tile.
struct Place {
  unsigned index;  // its row of A or its column of B
  unsigned k;
};

// The threads' pieces, in their order, are the tile as LDS holds it. So the loads do the shuffle and the swizzle.
template <class C, class Of, int PieceBytes = chunk_bytes>
struct ImageMap {
  static constexpr bool steps_by_lines = false;
  static constexpr int pieces = ceil_div(Of::count * C::k * Of::bits / 8, PieceBytes* C::threads);
  static constexpr int across = Of::Tile::line_bytes / PieceBytes;

  LACUNA_DEVICE static unsigned line_of(unsigned thread, int piece) {
    return thread / across + piece * (C::threads / across);
  }

  LACUNA_DEVICE static Place place(unsigned thread, int piece) {
    const unsigned line = line_of(thread, piece);
    // Along K, the swizzle is the same for all of a thread's pieces.
    const unsigned byte =
        Of::Tile::offset(line_of(thread, Of::along_k ? 0 : piece), thread % across * PieceBytes) % Of::Tile::line_bytes;
    const unsigned element = byte * 8 / Of::bits;
    return Of::along_k ? Place{Of::Order::of(line), element} : Place{element, line};
  }
};

// A thread takes a chunk from each of some neighbouring lines of K, to transpose them. Eight threads take a cache line.
template <class C, class Of>
struct TransposingMap {
  static constexpr bool steps_by_lines = true;  // so one offset serves all of its pieces
  static constexpr int elements = chunk_bytes / 2;
  static constexpr int pieces = Of::count * C::k / elements / C::threads;
  static_assert(Of::bits == 16 && (pieces == 4 || pieces == 8));

  LACUNA_DEVICE static Place place(unsigned thread, int piece) {
    constexpr unsigned deep = C::k / pieces;
    return {(thread / (8 * deep) * 8 + thread % 8) * elements, thread / 8 % deep * pieces + piece};
  }
};

// A block's rows of A, or its columns of B.
struct Strip {
  const Lines& lines;
  uint32_t item;
  int first;
  int extent;  // of the whole operand
};

// The stage that is being fetched.
struct Walk {
  int unit;       // of K
  int depth;      // that exists of it; only the first stage of a walk may lack some
  uint32_t size;  // of the buffers: none, once all stages are fetched
};

// The offsets of a thread's pieces stay, and a scalar register moves them all along K.
template <class C, class Map, int Bits, bool AlongK>
class Offsets {
 public:
  LACUNA_DEVICE Offsets(const Strip& strip, unsigned thread)
      : base_(strip.lines.data + strip.item * strip.lines.batch_stride +
              int64_t{strip.first} * (AlongK ? strip.lines.stride : Bits / 8)),
        stride_(strip.lines.stride) {
    // What lies past the operand's edge is never stored, so any piece may stand in for it.
    const unsigned last = strip.extent - strip.first - (AlongK ? 1 : 8 * chunk_bytes / Bits);
    LACUNA_UNROLL
    for (int piece = 0; piece < count; ++piece) {
      const Place place = Map::place(thread, piece);
      const unsigned index = place.index < last ? place.index : last;
      offsets_[piece] = (AlongK ? index : place.k) * (stride_ % longest_stride) + byte_of(AlongK ? place.k : index);
    }
  }

  // Calls load(buffer, lane's offset, wave's offset). Past the end of K, values are zero. Positions must ascend even
  // there, so they repeat their line's first.
  template <bool MindsDepth, class Load>
  LACUNA_DEVICE auto fetch(const Walk& walk, unsigned thread, int piece, Load load) const {
    uint32_t offset = offsets_[piece % count];
    if constexpr (MindsDepth) {
      const int k = Map::place(thread, piece).k;
      if (k >= walk.depth) offset = Bits == 1 ? offset - byte_of(k) : outside;
    }
    const uint32_t moved = AlongK ? walk.unit * byte_of(C::k) : (walk.unit * C::k + piece / count) * stride_;
    return load(arch::make_buffer(base_, walk.size), offset, moved);
  }

  template <class Piece, bool MindsDepth>
  [[nodiscard]] LACUNA_DEVICE Piece load(const Walk& walk, unsigned thread, int piece) const {
    return fetch<MindsDepth>(walk, thread, piece, [](auto... where) { return arch::load_buffer<Piece>(where...); });
  }

 private:
  static constexpr int count = Map::steps_by_lines ? 1 : Map::pieces;

  // Of the word that holds this element.
  LACUNA_DEVICE static constexpr uint32_t byte_of(unsigned element) { return element / (32 / Bits) * 4; }

  const std::byte* base_;
  uint32_t stride_;
  uint32_t offsets_[count];
};

}  // namespace lacuna::paced
