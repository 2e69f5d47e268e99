// One tile of K in shared memory, and which thread brings which piece of it there.
#pragma once

#include <algorithm>

#include "common/problem.hpp"
#include "kernels/shared/shared_tile.hpp"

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

// Maps a tile's pieces to threads: across a line first, so that a wave's accesses are contiguous. In each round a
// thread takes the same piece of Depth neighbouring lines.
template <int Lines, int LineElements, int ElementBytes, int PieceBytes, int Threads, int Depth = 1>
struct ThreadMap {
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

// The values of A, or B: so many rows of A or columns of B, with so many stored elements each.
template <class C, int Lines, int Elements, int ElementBytes, bool AlongK>
struct StageOperand {
  // One that runs across K is transposed on its way through registers, or else as it is read from here.
  static constexpr bool transposes_on_store = !AlongK && C::Loop::stages_through_registers;
  static constexpr bool transposes_on_read = !AlongK && !transposes_on_store;

  static constexpr int lines = Lines;
  static constexpr int elements = Elements;
  static constexpr int piece_bytes = chunk_bytes * ElementBytes / C::multiplied;
  // Lines that a thread transposes together: enough for a word of each column, and at most for a chunk.
  static constexpr int depth = transposes_on_store
                                   ? std::clamp(Lines * Elements * C::multiplied / chunk_bytes / C::threads,
                                                4 / C::multiplied, chunk_bytes / C::multiplied)
                                   : 1;

  using Map =
      ThreadMap<AlongK ? Lines : Elements, AlongK ? Elements : Lines, ElementBytes, piece_bytes, C::threads, depth>;
  using Tile =
      SharedTile<transposes_on_read ? Elements : Lines, (transposes_on_read ? Lines : Elements) * C::multiplied,
                 transposes_on_store ? piece_bytes / ElementBytes : 0>;
};

template <class C>
struct Stage {
  using Values = StageOperand<C, C::m, C::is_2_4 ? C::k / 2 : C::k, C::a_element, C::a_along_k>;
  using B = StageOperand<C, C::n, C::k, C::b_element, C::b_along_k>;
  using PositionsMap = ThreadMap<C::m, C::k / 8, 1, std::min(C::k / 8, chunk_bytes), C::threads>;

  LACUNA_DEVICE explicit Stage(std::byte* memory)
      : values{memory}, b{memory + C::a_tile_bytes}, positions{memory + C::a_tile_bytes + C::b_tile_bytes} {}

  typename Values::Tile values;
  typename B::Tile b;
  SharedTile<C::m, C::k / 8> positions;  // only of a 2:4 A
};

}  // namespace lacuna
