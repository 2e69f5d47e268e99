// One tile of K, and its ways into shared memory.
#pragma once

#include "arch/full_precision.hpp"
#include "arch/positions.hpp"
#include "kernels/shared/async_copy.hpp"
#include "kernels/shared/element_copy.hpp"
#include "kernels/shared/shared_tile.hpp"
#include "kernels/tiled/cursor.hpp"

namespace lacuna {

// The values of A, or B: so many rows of A or columns of B, with so many stored elements each.
template <class C, int Lines, int Elements, bool AlongK>
struct StageOperand {
  // One that runs across K is transposed on its way through registers, or else as it is read from here.
  static constexpr bool transposes_on_store = !AlongK && C::family == Family::tiled;
  static constexpr bool transposes_on_read = !AlongK && !transposes_on_store;

  static constexpr int lines = Lines;
  static constexpr int elements = Elements;
  static constexpr int piece_bytes = chunk_bytes * C::stored / C::multiplied;
  // Lines that a thread transposes together: enough for a word of each column, and at most for a chunk.
  static constexpr int depth = transposes_on_store
                                   ? std::clamp(Lines * Elements * C::multiplied / chunk_bytes / C::threads,
                                                4 / C::multiplied, chunk_bytes / C::multiplied)
                                   : 1;

  using Deal =
      lacuna::Deal<AlongK ? Lines : Elements, AlongK ? Elements : Lines, C::stored, piece_bytes, C::threads, depth>;
  using Tile =
      SharedTile<transposes_on_read ? Elements : Lines, (transposes_on_read ? Lines : Elements) * C::multiplied,
                 transposes_on_store ? piece_bytes / C::stored : 0>;
};

template <class C>
struct Stage {
  using Values = StageOperand<C, C::m, C::is_2_4 ? C::k / 2 : C::k, C::a_along_k>;
  using B = StageOperand<C, C::n, C::k, C::b_along_k>;
  using PositionsDeal = Deal<C::m, C::k / 8, 1, std::min(C::k / 8, chunk_bytes), C::threads>;

  LACUNA_DEVICE explicit Stage(std::byte* memory)
      : values{memory}, b{memory + C::values_bytes}, positions{memory + C::values_bytes + C::b_bytes} {}

  typename Values::Tile values;
  typename B::Tile b;
  SharedTile<C::m, C::k / 8> positions;  // only of a 2:4 A
};

// Eight FP8 codes as bf16, which holds every one of them as a normal number; f16 would lose some to gfx90a's flushing.
LACUNA_DEVICE Chunk widen(const Words<2>& codes, const Minifloat& format) {
  const auto decoded = [&](int i) {
    return bits_as<uint32_t>(decode(codes.word[i / 4] >> (i % 4 * 8) & 0xff, format));
  };
  Chunk chunk;
  LACUNA_UNROLL
  for (int i = 0; i < 4; ++i) chunk.word[i] = arch::permute_bytes(decoded(2 * i), decoded(2 * i + 1), 0x07060302);
  return chunk;
}

// A thread's part of a StageOperand.
template <class C, class Operand, bool = is_full_precision(C::operands)>
class HeldOperand {
 public:
  template <class Between>
  LACUNA_DEVICE void fetch_whole(unsigned thread, const Source& source, const Window& window, Between between) {
    pieces_.fetch_whole({thread}, source, window, between);
  }

  LACUNA_DEVICE void fetch(unsigned thread, const Source& source, const Window& window) {
    pieces_.fetch({thread}, source, window);
  }

  template <class Between>
  LACUNA_DEVICE void stash(unsigned thread, const Source& /*source*/, lacuna_type type,
                           const typename Operand::Tile& tile, Between between) const {
    if constexpr (Operand::transposes_on_store) {
      pieces_.stash_transposed({thread}, tile, converter(type), between);
    } else {
      pieces_.stash({thread}, tile, converter(type), between);
    }
  }

 private:
  LACUNA_DEVICE static auto converter([[maybe_unused]] lacuna_type type) {
    if constexpr (C::operands == Operands::widened) {
      return [format = minifloat_of(type)](const Words<2>& codes) { return widen(codes, format); };
    } else {
      return [](const Chunk& piece) { return piece; };
    }
  }

  Pieces<typename Operand::Deal> pieces_;
};

// These multiply so slowly that the accesses need no instructions between them.
template <class C, class Operand>
class HeldOperand<C, Operand, true> {
 public:
  template <class Between>
  LACUNA_DEVICE void fetch_whole(unsigned thread, const Source& source, const Window& window, Between /*between*/) {
    elements_.fetch_whole(thread, source, window);
  }

  LACUNA_DEVICE void fetch(unsigned thread, const Source& source, const Window& window) {
    elements_.fetch(thread, source, window);
  }

  template <class Between>
  LACUNA_DEVICE void stash(unsigned thread, const Source& source, lacuna_type /*type*/,
                           const typename Operand::Tile& tile, Between /*between*/) const {
    elements_.stash(thread, source, tile);
  }

 private:
  HeldElements<arch::FullPrecision<C::operands>, Operand::lines, Operand::elements, C::threads> elements_;
};

// The next tile of K, held in the block's registers while shared memory holds this one.
template <class C>
class HeldStage {
 public:
  template <class Between>
  LACUNA_DEVICE void fetch_whole(unsigned thread, const TiledArguments& arguments, const Cursor<C>& cursor,
                                 Between between) {
    values_.fetch_whole(thread, arguments.values, cursor.values(), between);
    if constexpr (C::is_2_4) positions_.fetch_whole({thread}, arguments.positions, cursor.positions(), between);
    b_.fetch_whole(thread, arguments.b, cursor.b(), between);
  }

  template <class AnyCursor>
  LACUNA_DEVICE void fetch(unsigned thread, const TiledArguments& arguments, const AnyCursor& cursor) {
    values_.fetch(thread, arguments.values, cursor.values());
    if constexpr (C::is_2_4) positions_.fetch({thread}, arguments.positions, cursor.positions());
    b_.fetch(thread, arguments.b, cursor.b());
  }

  template <class Between>
  LACUNA_DEVICE void stash(unsigned thread, const TiledArguments& arguments, const Stage<C>& stage,
                           Between between) const {
    values_.stash(thread, arguments.values, arguments.a_type, stage.values, between);
    if constexpr (C::is_2_4) {
      positions_.stash({thread}, stage.positions, [](const auto& piece) { return piece; }, between);
    }
    b_.stash(thread, arguments.b, arguments.b_type, stage.b, between);
  }

 private:
  struct NoPositions {};

  HeldOperand<C, typename Stage<C>::Values> values_;
  std::conditional_t<C::is_2_4, Pieces<typename Stage<C>::PositionsDeal, arch::first_two_positions>, NoPositions>
      positions_;
  HeldOperand<C, typename Stage<C>::B> b_;
};

// Copies tiles of K straight into shared memory.
template <class C, class Copies>
class StageCopier {
 public:
  LACUNA_DEVICE explicit StageCopier(const TiledArguments& arguments)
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

  AsyncPieces<Copies, typename Stage<C>::Values::Deal> values_;
  AsyncPieces<Copies, typename Stage<C>::PositionsDeal> positions_;
  AsyncPieces<Copies, typename Stage<C>::B::Deal> b_;
};

}  // namespace lacuna
