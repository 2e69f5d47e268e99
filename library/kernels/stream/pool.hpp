// A tile's K of A and B in shared memory, and a thread's part in bringing it there.
#pragma once

#include "kernels/shared/stage.hpp"
#include "kernels/stream/loaders.hpp"
#include "kernels/stream/share.hpp"

namespace lacuna::stream {

template <class C>
struct Pool {
  static constexpr int across = WaveShape<C>::across;
  static_assert(C::b_element == 2);

  // Each line of B is a column. They are sorted by the instruction's tile that they belong to, and so the lines that
  // neighbouring threads transpose are closer than their columns.
  using B = SharedTile<C::n, 2 * C::k, C::b_along_k || across == 8 ? 0 : 8 / across>;
  static_assert(C::n / across % B::period == 0);

  SharedTile<C::m, C::k> values;
  B b;
  SharedTile<C::m, C::k / 8> positions;

  LACUNA_DEVICE explicit Pool(std::byte* memory)
      : values{memory}, b{memory + C::a_tile_bytes}, positions{memory + C::a_tile_bytes + C::b_tile_bytes} {}

  [[nodiscard]] LACUNA_DEVICE B b_of_tile(unsigned j) const { return b.from(j * (C::n / across)); }
  [[nodiscard]] LACUNA_DEVICE std::byte* b_at(unsigned col, unsigned byte) const {
    return b_of_tile(col % across).at(col / across, byte);
  }
};

// A thread's pieces of one operand's tile, in registers.
template <class Map>
class PieceCopy {
 public:
  static constexpr int count = Map::rounds * Map::depth;
  static_assert(Map::takes_all_threads);

  WordsFor<Map::piece_bytes> piece[count];

  // The tile begins in that line, at that byte.
  LACUNA_DEVICE PieceCopy(const ByteLines& lines, uint32_t item, int line, int byte, unsigned thread)
      : map_{thread}, first_(opaque(lines.at(item, line + first_line(), byte + first_byte()))), stride_(lines.stride) {}

  [[nodiscard]] LACUNA_DEVICE const std::byte* address() const { return first_; }
  [[nodiscard]] LACUNA_DEVICE int first_line() const { return map_.first_line(); }
  [[nodiscard]] LACUNA_DEVICE int first_byte() const { return map_.first_element() * Map::element_bytes; }

  LACUNA_DEVICE void advance(int lines, int bytes) { first_ = opaque(first_ + (lines * stride_ + bytes)); }

  // From the tile's start on, the operand has so many lines of so many bytes.
  template <class Loader>
  LACUNA_DEVICE void fetch(int lines, int bytes, Loader& loader) {
    const int bytes_left = bytes - first_byte();
    const int lines_left = bytes_left > 0 ? lines - first_line() : 0;
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      const int line = Map::line_of(i);
      piece[i] = loader.template load<Map::piece_bytes>(first_ + line * stride_, line < lines_left, bytes_left);
    }
  }

 private:
  Map map_;
  const std::byte* first_;
  int64_t stride_;
};

template <class C>
class PoolCopy {
  // Along N, a thread transposes so many rows together.
  static constexpr int depth = std::min(C::n * C::k / 8 / C::threads, 8);
  using ValuesMap = ThreadMap<C::m, C::k / 2, 2, chunk_bytes, C::threads>;
  using PositionsMap = ThreadMap<C::m, C::k / 8, 1, 2, C::threads>;
  using BMap = ThreadMap<C::b_along_k ? C::n : C::k, C::b_along_k ? C::k : C::n, 2, chunk_bytes, C::threads,
                         C::b_along_k ? 1 : depth>;

 public:
  LACUNA_DEVICE PoolCopy(const Inputs& inputs, const Share<C>& share, int k, unsigned thread)
      : values_(inputs.values, share.item, share.tile_row, k, thread),
        positions_(inputs.positions, share.item, share.tile_row, k >> 3, thread),
        b_(inputs.b, share.item, C::b_along_k ? share.tile_col : k, 2 * (C::b_along_k ? k : share.tile_col), thread),
        rows_(inputs.m - share.tile_row),
        cols_(inputs.n - share.tile_col) {}

  LACUNA_DEVICE void wait_for_earlier_kernels() const {
    arch::wait_for_earlier_kernels(values_.address(), b_.address());
  }

  LACUNA_DEVICE void advance() {
    values_.advance(0, C::k);
    positions_.advance(0, C::k / 8);
    b_.advance(C::b_along_k ? 0 : C::k, C::b_along_k ? 2 * C::k : 0);
  }

  template <class Loader>
  LACUNA_DEVICE void fetch(int k_left, Loader loader) {
    b_.fetch(C::b_along_k ? cols_ : k_left, 2 * (C::b_along_k ? k_left : cols_), loader);
    values_.fetch(rows_, (k_left + 3) & -4, loader);
    positions_.fetch(rows_, (k_left + 7) >> 3, loader);
  }

  LACUNA_DEVICE void store(const Pool<C>& pool) const {
    store_b(pool);
    LACUNA_UNROLL
    for (int i = 0; i < values_.count; ++i)
      arch::store_shared(pool.values.at(values_.first_line() + ValuesMap::line_of(i), values_.first_byte()),
                         values_.piece[i]);
    LACUNA_UNROLL
    for (int i = 0; i < positions_.count; ++i) {
      arch::store_shared(pool.positions.at(positions_.first_line() + PositionsMap::line_of(i), positions_.first_byte()),
                         static_cast<uint16_t>(arch::ascending(positions_.piece[i].word[0])));
    }
  }

 private:
  LACUNA_DEVICE void store_b(const Pool<C>& pool) const {
    LACUNA_UNROLL
    for (int i = 0; i < b_.count; i += BMap::depth) {
      const int line = b_.first_line() + BMap::line_of(i);
      if constexpr (C::b_along_k) {
        arch::store_shared(pool.b_at(line, b_.first_byte()), b_.piece[i]);
      } else {
        LACUNA_UNROLL
        for (int j = 0; j < 8; ++j) {
          Words<depth / 2> column;
          LACUNA_UNROLL
          for (int row = 0; row < depth; row += 2)
            column.word[row / 2] = column_pair(b_.piece[i + row], b_.piece[i + row + 1], j);
          arch::store_shared(pool.b_at(b_.first_byte() / 2 + j, 2 * line), column);
        }
      }
    }
  }

  PieceCopy<ValuesMap> values_;
  PieceCopy<PositionsMap> positions_;
  PieceCopy<BMap> b_;
  int rows_;
  int cols_;
};

}  // namespace lacuna::stream
