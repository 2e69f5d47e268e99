// The four ways in which an operand gets from global memory into LDS. Each is a number of loads and of stores, which
// the timetable places one by one. stores_before(load) of the stores must be done before that load reuses its
// registers.
#pragma once

#include "arch/positions.hpp"
#include "kernels/paced/pieces.hpp"

namespace lacuna::paced {

template <class C, class Of, int PieceBytes>
class DirectCopy {
  using Map = ImageMap<C, Of, PieceBytes>;

 public:
  static constexpr int loads = Map::pieces;
  static constexpr int stores = 0;
  static constexpr int stores_before(int /*load*/) { return 0; }

  LACUNA_DEVICE DirectCopy(const Strip& strip, unsigned thread)
      : offsets_(strip, thread), wave_first_(arch::uniform(thread / C::lanes * C::lanes * PieceBytes)) {}

  template <bool MindsDepth>
  LACUNA_DEVICE void load(int piece, const Walk& walk, unsigned thread, std::byte* tile) {
    std::byte* to = tile + wave_first_ + piece * C::threads * PieceBytes;
    offsets_.template fetch<MindsDepth>(walk, thread, piece,
                                        [=](auto... from) { arch::load_buffer_to_lds<PieceBytes>(from..., to); });
  }

 private:
  Offsets<C, Map, Of::bits, Of::along_k> offsets_;
  int wave_first_;
};

template <class C, class Of, int PieceBytes>
class PlainCopy {
  using Map = ImageMap<C, Of, PieceBytes>;
  using Piece = Words<PieceBytes / 4>;

 public:
  static constexpr int loads = Map::pieces;
  static constexpr int stores = loads;
  static constexpr int stores_before(int load) { return load + 1; }

  LACUNA_DEVICE PlainCopy(const Strip& strip, unsigned thread) : offsets_(strip, thread) {}

  template <bool MindsDepth>
  LACUNA_DEVICE void load(int piece, const Walk& walk, unsigned thread, std::byte* /*tile*/) {
    pieces_[piece] = offsets_.template load<Piece, MindsDepth>(walk, thread, piece);
  }

  LACUNA_DEVICE void store(int piece, unsigned thread, std::byte* tile) {
    arch::store_shared(tile + thread * PieceBytes + piece * C::threads * PieceBytes, pieces_[piece]);
  }

 private:
  Offsets<C, Map, Of::bits, true> offsets_;
  Piece pieces_[loads];
};

template <class C, class Of>
class TransposingCopy {
  using Map = TransposingMap<C, Of>;
  using Tile = typename Of::Tile;

 public:
  static constexpr int loads = Map::pieces;
  static constexpr int stores = Map::elements;
  static constexpr int stores_before(int /*load*/) { return stores; }

  LACUNA_DEVICE TransposingCopy(const Strip& strip, unsigned thread) : offsets_(strip, thread) {}

  template <bool MindsDepth>
  LACUNA_DEVICE void load(int piece, const Walk& walk, unsigned thread, std::byte* /*tile*/) {
    pieces_[piece] = offsets_.template load<Chunk, MindsDepth>(walk, thread, piece);
  }

  LACUNA_DEVICE void store(int element, unsigned thread, std::byte* tile) {
    Words<loads / 2> line;
    LACUNA_UNROLL
    for (int w = 0; w < loads / 2; ++w) {
      line.word[w] = arch::permute_bytes(pieces_[2 * w].word[element / 2], pieces_[2 * w + 1].word[element / 2],
                                         element % 2 == 0 ? 0x05040100 : 0x07060302);
    }
    using LineOf = typename Of::Order::Inverse;
    const Place first = Map::place(thread, 0);
    const unsigned skipped = LineOf::of(element) / Tile::period * Tile::period;
    arch::store_shared(
        Tile{tile}.from(skipped).at(LineOf::of(first.index) + LineOf::of(element) - skipped, 2 * first.k), line);
  }

 private:
  Offsets<C, Map, Of::bits, false> offsets_;
  Chunk pieces_[loads];
};

// Spreads 2:4 values to their positions, once for the whole block. So that few vector instructions stand between two
// matrix instructions, a piece is stored in five parts: its positions are decoded, and then each word is spread.
template <class C, class Dense>
class ExpandingCopy {
  using Kept = Operand<C, typename Dense::Order, Dense::count, Dense::bits / 2, true>;
  using Map = ImageMap<C, Kept>;
  using Expansion = arch::Expansion<C::multiplied>;
  static constexpr int parts = 5;

 public:
  static constexpr int loads = 2 * Map::pieces;
  static constexpr int stores = parts * Map::pieces;
  static constexpr int stores_before(int load) { return load / 2 * parts + (load % 2 == 0 ? 1 : parts); }

  LACUNA_DEVICE ExpandingCopy(const Strip& values, const Strip& positions, unsigned thread)
      : value_offsets_(values, thread), position_offsets_(positions, thread) {}

  template <bool MindsDepth>
  LACUNA_DEVICE void load(int index, const Walk& walk, unsigned thread, std::byte* /*tile*/) {
    const int piece = index / 2;
    if (index % 2 == 0) {
      positions_[piece] = position_offsets_.template load<uint32_t, MindsDepth>(walk, thread, piece);
    } else {
      values_[piece] = value_offsets_.template load<Chunk, MindsDepth>(walk, thread, piece);
    }
  }

  LACUNA_DEVICE void store(int index, unsigned thread, std::byte* tile) {
    const int piece = index / parts;
    const int word = index % parts - 1;
    const unsigned k = Map::place(thread, 0).k;
    if (word < 0) {
      expansion_ = Expansion(positions_[piece] >> k % 32);
      return;
    }
    halves_[word % 2] = expansion_.of_word(values_[piece].word[word], word);
    if (word % 2 == 0) return;
    const unsigned byte = k * C::multiplied + word / 2 * chunk_bytes;
    arch::store_shared(typename Dense::Tile{tile}.from(Map::line_of(0, piece)).at(Map::line_of(thread, 0), byte),
                       bits_as<Chunk>(halves_));
  }

 private:
  Offsets<C, Map, Kept::bits, true> value_offsets_;
  Offsets<C, Map, 1, true> position_offsets_;
  Chunk values_[Map::pieces];
  uint32_t positions_[Map::pieces];
  Expansion expansion_;
  Words<2> halves_[2];
};

// For the positions of a dense or an expanded A.
struct NoCopy {
  static constexpr int loads = 0;
  static constexpr int stores = 0;
  static constexpr int stores_before(int /*load*/) { return 0; }

  LACUNA_DEVICE NoCopy(const Strip& /*strip*/, unsigned /*thread*/) {}
};

template <class C, class Of, int PieceBytes = chunk_bytes>
using Copy = std::conditional_t<Layout<C>::is_direct, DirectCopy<C, Of, PieceBytes>,
                                std::conditional_t<Of::along_k, PlainCopy<C, Of, PieceBytes>, TransposingCopy<C, Of>>>;

}  // namespace lacuna::paced
