// Moves tiles from global to shared memory.
#pragma once

#include <algorithm>
#include <type_traits>

#include "arch/hints.hpp"

namespace lacuna {

// An operand as lines of elements. Strides count bytes.
struct Source {
  const std::byte* data;
  int64_t batch_stride;
  int64_t line_stride;
  int64_t element_stride;
  bool wide;       // whole pieces may be loaded at once
  bool crosswise;  // its lines are closer to each other than the elements of one
  bool conjugate;
  bool padded;  // zeros follow each line, up to a whole chunk

  [[nodiscard]] LACUNA_DEVICE const std::byte* at(uint32_t item, int64_t line, int64_t element) const {
    return data + (item * batch_stride + line * line_stride + element * element_stride);
  }
};

LACUNA_DEVICE int at_most(int64_t value, int limit) { return value < limit ? static_cast<int>(value) : limit; }

// One tile of a source, and how much of it exists. The rest counts as zero, and is never read.
struct Window {
  const std::byte* origin;
  int lines;
  int elements;
};

// Deals a tile's pieces to threads: across a line first, so that a wave's accesses are contiguous. In each round a
// thread takes the same piece of Depth neighbouring lines.
template <int Lines, int LineElements, int ElementBytes, int PieceBytes, int Threads, int Depth = 1>
struct Deal {
  static constexpr int element_bytes = ElementBytes;
  static constexpr int piece_bytes = PieceBytes;
  static constexpr int piece_elements = PieceBytes / ElementBytes;
  static constexpr int depth = Depth;
  static constexpr int across = LineElements / piece_elements;
  static constexpr int round_lines = Threads / across * Depth;
  static constexpr int rounds = ceil_div(Lines, round_lines);
  static_assert(Threads % across == 0 && (rounds == 1 || Lines % round_lines == 0));

  static constexpr bool takes_all_threads = round_lines <= Lines;

  unsigned thread;

  [[nodiscard]] LACUNA_DEVICE bool takes_part() const { return takes_all_threads || first_line() < Lines; }
  [[nodiscard]] LACUNA_DEVICE int first_line() const { return thread / across * Depth; }
  [[nodiscard]] LACUNA_DEVICE int first_element() const { return thread % across * piece_elements; }
  // Of a thread's piece, counted from its first line.
  LACUNA_DEVICE static constexpr int line_of(int piece) { return piece / Depth * round_lines + piece % Depth; }

  // From the thread's piece on; 0 or less if that is outside. Callers clamp it one side at a time: ptxas 13.0
  // miscompiles a comparison with the result of a two-sided clamp.
  [[nodiscard]] LACUNA_DEVICE int elements_left(const Window& window) const {
    return window.elements - first_element();
  }
};

// A thread's pieces of a tile, on their way through its registers. Blank is a word of what does not exist.
template <class Deal, uint32_t Blank = 0>
class Pieces {
 public:
  using Piece = Words<Deal::piece_bytes / 4>;
  static constexpr int count = Deal::rounds * Deal::depth;

  // For a wide source and a tile that exists in full. Here and below, each access that all threads make is followed
  // by between(n), where n matrix instructions take about as long as it does.
  template <class Between>
  LACUNA_DEVICE void fetch_whole(Deal deal, const Source& source, const Window& window, Between between) {
    if (!deal.takes_part()) return;
    const std::byte* first =
        window.origin + (deal.first_line() * source.line_stride + deal.first_element() * Deal::element_bytes);
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      pieces_[i] = arch::load_global<Piece>(first + Deal::line_of(i) * source.line_stride);
      if constexpr (Deal::takes_all_threads) between(1);
    }
  }

  LACUNA_DEVICE void fetch(Deal deal, const Source& source, const Window& window) {
    const uint32_t blank = arch::fresh_constant(Blank);
    LACUNA_UNROLL
    for (Piece& piece : pieces_) {
      LACUNA_UNROLL
      for (uint32_t& word : piece.word) word = blank;
    }
    const int lines = window.lines - deal.first_line();
    const int elements = deal.elements_left(window);
    if (lines <= 0 || elements <= 0) return;
    const std::byte* first =
        window.origin + (deal.first_line() * source.line_stride + deal.first_element() * source.element_stride);
    if (source.wide && elements >= Deal::piece_elements) {
      LACUNA_UNROLL
      for (int i = 0; i < count; ++i) {
        if (Deal::line_of(i) < lines)
          pieces_[i] = arch::load_global<Piece>(first + Deal::line_of(i) * source.line_stride);
      }
    } else {
      gather(source, first, lines, elements < Deal::piece_elements ? elements : Deal::piece_elements);
    }
  }

  // convert turns a piece into what shared memory holds of it.
  template <class Tile, class Convert, class Between>
  LACUNA_DEVICE void stash(Deal deal, const Tile& tile, Convert convert, Between between) const {
    if (!deal.takes_part()) return;
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      const auto piece = convert(pieces_[i]);
      arch::store_shared(tile.at(deal.first_line() + Deal::line_of(i), deal.thread % Deal::across * sizeof piece),
                         piece);
      if constexpr (Deal::takes_all_threads) between(2);
    }
  }

  // The source's lines become the tile's columns.
  template <class Tile, class Convert, class Between>
  LACUNA_DEVICE void stash_transposed(Deal deal, const Tile& tile, Convert convert, Between between) const {
    static_assert(Tile::skew == Deal::piece_elements);
    constexpr int bytes = chunk_bytes / Deal::piece_elements;
    if (!deal.takes_part()) return;
    LACUNA_UNROLL
    for (int first = 0; first < count; first += Deal::depth) {
      Chunk chunks[Deal::depth];
      LACUNA_UNROLL
      for (int i = 0; i < Deal::depth; ++i) chunks[i] = convert(pieces_[first + i]);
      LACUNA_UNROLL
      for (int element = 0; element < Deal::piece_elements; ++element) {
        Words<Deal::depth * bytes / 4> column;
        LACUNA_UNROLL
        for (int w = 0; w < Deal::depth * bytes / 4; ++w)
          column.word[w] = column_word<bytes>(chunks + w * 4 / bytes, element);
        arch::store_shared(tile.at(deal.first_element() + element, (deal.first_line() + Deal::line_of(first)) * bytes),
                           column);
        if constexpr (Deal::takes_all_threads) between(2);
      }
    }
  }

 private:
  // Element by element, last first, each shifted in from below: a rolled loop that indexes no register.
  LACUNA_DEVICE void gather(const Source& source, const std::byte* first, int lines, int elements) {
    using Element = std::conditional_t<Deal::element_bytes == 2, uint16_t, uint8_t>;
    constexpr int bits = 8 * Deal::element_bytes;
    LACUNA_ROLLED
    for (int element = elements - 1; element >= 0; --element) {
      const std::byte* address = first + element * source.element_stride;
      LACUNA_UNROLL
      for (int i = 0; i < count; ++i) {
        uint32_t (&word)[Deal::piece_bytes / 4] = pieces_[i].word;
        LACUNA_UNROLL
        for (int w = Deal::piece_bytes / 4 - 1; w > 0; --w) word[w] = word[w] << bits | word[w - 1] >> (32 - bits);
        // A missing line reads the first again: a branch here would make each load wait for the one before.
        const bool exists = Deal::line_of(i) < lines;
        const uint32_t code =
            *reinterpret_cast<const Element*>(address + (exists ? Deal::line_of(i) : 0) * source.line_stride);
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

}  // namespace lacuna
