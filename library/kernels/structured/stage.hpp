// One tile of K: where it is in A's two arrays and in B, and its ways into shared memory.
#pragma once

#include "arch/matrix.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/prefetch.hpp"
#include "kernels/shared/scheduler.hpp"
#include "kernels/shared/shared_tile.hpp"
#include "kernels/shared/tile_copy.hpp"

namespace lacuna {

struct TiledArguments {
  Schedule schedule;
  int64_t m;
  int64_t n;
  int64_t k;
  Source values;
  Source positions;
  Source b;      // its lines run along K or along N, as the kernel's name says
  bool is_wide;  // all three are
  lacuna_type a_type;
  lacuna_type b_type;
  Prefetch prefetch;
  Output output;
};

// Walks along K through one tile's rows of A and columns of B.
template <class C>
class Cursor {
 public:
  LACUNA_DEVICE Cursor(const TiledArguments& arguments, const Work& work) {
    const int64_t row = int64_t{work.tile_row} * C::m;
    const int64_t col = int64_t{work.tile_col} * C::n;
    const int64_t k = int64_t{work.first_unit} * C::k;
    const auto at = [&](const Source& source, int64_t line, int64_t element) {
      return source.data +
             (work.item * source.batch_stride + line * source.line_stride + element * source.element_stride);
    };
    values_ = at(arguments.values, row, k / 2);
    positions_ = at(arguments.positions, row, k / 8);
    b_ = C::b_along_k ? at(arguments.b, col, k) : at(arguments.b, k, col);
    rows_ = at_most(arguments.m - row, C::m);
    cols_ = at_most(arguments.n - col, C::n);
    k_left_ = arguments.k - k;
  }

  LACUNA_DEVICE void advance(const TiledArguments& arguments) {
    values_ += C::k / 2 * C::stored;
    positions_ += C::k / 8;
    b_ += C::k * (C::b_along_k ? arguments.b.element_stride : arguments.b.line_stride);
    k_left_ -= C::k;
  }

  // From here on the windows are empty.
  LACUNA_DEVICE void finish() { k_left_ = 0; }

  // How many of the next tiles exist in full.
  [[nodiscard]] LACUNA_DEVICE int whole_tiles(int tiles) const {
    return rows_ == C::m && cols_ == C::n ? at_most(k_left_ / C::k, tiles) : 0;
  }

  // Whether a line of this tile may end inside a chunk.
  [[nodiscard]] LACUNA_DEVICE bool is_ragged() const {
    return depth() < C::k || (!C::b_along_k && cols_ * C::stored % chunk_bytes != 0);
  }

  [[nodiscard]] LACUNA_DEVICE Window values() const { return {values_, rows_, (depth() + 3) / 4 * 2}; }
  [[nodiscard]] LACUNA_DEVICE Window positions() const { return {positions_, rows_, (depth() + 7) / 8}; }
  [[nodiscard]] LACUNA_DEVICE Window b() const {
    return C::b_along_k ? Window{b_, cols_, depth()} : Window{b_, depth(), cols_};
  }

 private:
  LACUNA_DEVICE static int at_most(int64_t value, int limit) { return value < limit ? static_cast<int>(value) : limit; }
  [[nodiscard]] LACUNA_DEVICE int depth() const { return at_most(k_left_, C::k); }

  const std::byte* values_;
  const std::byte* positions_;
  const std::byte* b_;
  int rows_;
  int cols_;
  int64_t k_left_;
};

template <class C>
struct Stage {
  // A B that runs along N is transposed on its way through registers, or else as it is read from here.
  static constexpr bool transposes_on_store = !C::b_along_k && C::family == Family::tiled;
  static constexpr bool transposes_on_read = !C::b_along_k && !transposes_on_store;

  static constexpr int piece_bytes = chunk_bytes * C::stored / C::multiplied;
  static constexpr int positions_piece_bytes = std::min(C::k / 8, chunk_bytes);
  static constexpr int b_pieces_per_thread = C::b_bytes / chunk_bytes / C::threads;
  // Lines of B that a thread transposes together: enough for a word of each column, and at most for a chunk.
  static constexpr int b_depth =
      transposes_on_store ? std::clamp(b_pieces_per_thread, 4 / C::multiplied, chunk_bytes / C::multiplied) : 1;

  using ValuesDeal = Deal<C::m, C::k / 2, C::stored, piece_bytes, C::threads>;
  using PositionsDeal = Deal<C::m, C::k / 8, 1, positions_piece_bytes, C::threads>;
  using BDeal =
      Deal<C::b_along_k ? C::n : C::k, C::b_along_k ? C::k : C::n, C::stored, piece_bytes, C::threads, b_depth>;

  LACUNA_DEVICE explicit Stage(std::byte* memory)
      : values{memory}, b{memory + C::values_bytes}, positions{memory + C::values_bytes + C::b_bytes} {}

  SharedTile<C::m, C::k / 2 * C::multiplied> values;
  SharedTile<transposes_on_read ? C::k : C::n, (transposes_on_read ? C::n : C::k) * C::multiplied,
             transposes_on_store ? BDeal::piece_elements : 0>
      b;
  SharedTile<C::m, C::k / 8> positions;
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

// The next tile of K, held in the block's registers while shared memory holds this one.
template <class C>
class HeldStage {
 public:
  template <class Between>
  LACUNA_DEVICE void fetch_whole(unsigned thread, const TiledArguments& arguments, const Cursor<C>& cursor,
                                 Between between) {
    values_.fetch_whole({thread}, arguments.values, cursor.values(), between);
    positions_.fetch_whole({thread}, arguments.positions, cursor.positions(), between);
    b_.fetch_whole({thread}, arguments.b, cursor.b(), between);
  }

  LACUNA_DEVICE void fetch(unsigned thread, const TiledArguments& arguments, const Cursor<C>& cursor) {
    values_.fetch({thread}, arguments.values, cursor.values());
    positions_.fetch({thread}, arguments.positions, cursor.positions());
    b_.fetch({thread}, arguments.b, cursor.b());
  }

  template <class Between>
  LACUNA_DEVICE void stash(unsigned thread, const TiledArguments& arguments, const Stage<C>& stage,
                           Between between) const {
    values_.stash({thread}, stage.values, converter(arguments.a_type), between);
    positions_.stash({thread}, stage.positions, [](const auto& piece) { return piece; }, between);
    if constexpr (C::b_along_k) {
      b_.stash({thread}, stage.b, converter(arguments.b_type), between);
    } else {
      b_.stash_transposed({thread}, stage.b, converter(arguments.b_type), between);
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

  Pieces<typename Stage<C>::ValuesDeal> values_;
  Pieces<typename Stage<C>::PositionsDeal, arch::first_two_positions> positions_;
  Pieces<typename Stage<C>::BDeal> b_;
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
    positions_.template start<Ragged>(cursor.positions(), stage.positions);
  }

  AsyncPieces<Copies, typename Stage<C>::ValuesDeal> values_;
  AsyncPieces<Copies, typename Stage<C>::PositionsDeal> positions_;
  AsyncPieces<Copies, typename Stage<C>::BDeal> b_;
};

}  // namespace lacuna
