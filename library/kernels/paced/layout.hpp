// How a stage lies in LDS, and how a wave reads the operands of its matrix instructions from it.
//
// The lines of LDS hold a tile's rows and columns in shuffled order, which costs the loads nothing. A lane's sums then
// form patches of 8 neighbouring rows and 4 or 8 neighbouring columns, and go to D in wide stores whichever way it
// lies.
#pragma once

#include "arch/amd/buffer.hpp"
#include "arch/matrix.hpp"
#include "kernels/paced/catalog.hpp"
#include "kernels/shared/shared_tile.hpp"

namespace lacuna::paced {

inline constexpr int patch_rows = 8;

// Transposes each Outer x Inner matrix of runs of Run indices.
template <unsigned Run, unsigned Inner, unsigned Outer>
struct Shuffle {
  using Inverse = Shuffle<Run, Outer, Inner>;

  LACUNA_DEVICE static constexpr unsigned of(unsigned index) {
    const unsigned run = index / Run;
    return index - index % (Run * Inner * Outer) + (run % Inner * Outer + run / Inner % Outer) * Run + index % Run;
  }
};

// A line for each of K. Pairs of chunks are swizzled, so that the eight lines that half a wave transposes together lie
// in different banks.
template <int LineBytes>
struct TransposedTile {
  static constexpr int line_bytes = LineBytes;

  LACUNA_DEVICE static unsigned offset(unsigned k, unsigned byte) {
    return k * LineBytes + (byte ^ (k % 4 + k / 8 % 2 * 4) * 2 * chunk_bytes);
  }
};

// Count rows of A or columns of B, with Bits for each of K. Order takes a line of LDS to its row or column.
template <class C, class LineOrder, int Count, int Bits, bool AlongK, int Skew = 0, int Span = 8>
struct Operand {
  using Order = LineOrder;
  static constexpr int count = Count;
  static constexpr int bits = Bits;
  static constexpr bool along_k = AlongK;
  static constexpr bool transposes_on_read = !AlongK && facts_of(C::chip).loads_into_lds;

  using Tile = std::conditional_t<transposes_on_read, TransposedTile<Count * Bits / 8>,
                                  SharedTile<Count, C::k * Bits / 8, AlongK ? 0 : Skew, Span>>;
};

template <class C>
struct Layout {
  static constexpr bool expands = C::spec.expands_2_4();
  static constexpr bool has_positions = C::is_2_4 && !expands;
  static constexpr bool is_direct = facts_of(C::chip).loads_into_lds;

  using Matrix = arch::Matrix<C::chip, C::operands, has_positions ? LACUNA_ROUTE_2_4 : LACUNA_ROUTE_DENSE>;
  static constexpr int wave_rows = C::m / C::waves_m;
  static constexpr int wave_cols = C::n / C::waves_n;
  static constexpr int down = wave_rows / Matrix::rows;
  static constexpr int across = wave_cols / Matrix::cols;
  static constexpr int steps = C::k / Matrix::step;
  // A band is the rows of one patch from each lane.
  static constexpr int band_down = patch_rows / Matrix::per_lane;
  static constexpr int bands = down / band_down;
  static_assert(C::m <= tallest_tile && C::n <= tallest_tile && (across == 4 || across == 8));

  using Rows = std::conditional_t<requires { Matrix::alternates_rows; }, Shuffle<1, 2, patch_rows>,
                                  Shuffle<Matrix::per_lane, Matrix::lanes / 16, band_down>>;
  // A transposing read hands neighbouring columns to neighbouring lanes, so the epilogue must regroup them.
  static constexpr bool regroups_columns = is_direct && !C::b_along_k;
  using Columns = std::conditional_t<regroups_columns, Shuffle<1, 1, 1>, Shuffle<1, 16, across>>;

  using Values = Operand<C, Rows, C::m, (has_positions ? 4 : 8) * C::multiplied, C::a_along_k, Matrix::per_lane>;
  using Positions = Operand<C, Rows, C::m, 1, true>;
  using B = Operand<C, Columns, C::n, 8 * C::multiplied, C::b_along_k, across == 4 ? 8 : 0, 2>;
  static constexpr int b_offset = a_stage_bytes(C::spec);
  static constexpr int positions_offset = b_offset + C::b_tile_bytes;

  // Where a thread's part of the tile is.
  struct Lane {
    unsigned lane;
    unsigned wave;

    LACUNA_DEVICE explicit Lane(unsigned thread) : lane(thread % C::lanes), wave(thread / C::lanes) {}

    [[nodiscard]] LACUNA_DEVICE unsigned wave_row() const { return wave % C::waves_m * wave_rows; }
    [[nodiscard]] LACUNA_DEVICE unsigned wave_col() const { return wave / C::waves_m % C::waves_n * wave_cols; }
    [[nodiscard]] LACUNA_DEVICE unsigned patch_row(int band) const {
      return wave_row() + band * band_down * Matrix::rows + lane / 16 * patch_rows;
    }
    [[nodiscard]] LACUNA_DEVICE unsigned patch_col() const { return wave_col() + lane % 16 * across; }
  };

  LACUNA_DEVICE static typename Matrix::A read_a(std::byte* stage, Lane at, int i, int step) {
    if constexpr (has_positions) {
      const int rows = i * Matrix::rows;
      return Matrix::read_a(typename Values::Tile{stage}.from(rows),
                            typename Positions::Tile{stage + positions_offset}.from(rows), at.wave_row(), step,
                            at.lane);
    } else {
      return {read_dense<Values>(stage, at.wave_row(), i * Matrix::rows, step, at.lane)};
    }
  }

  LACUNA_DEVICE static typename Matrix::B read_b(std::byte* stage, Lane at, int j, int step) {
    return read_dense<B>(stage + b_offset, at.wave_col(), j * Matrix::cols, step, at.lane);
  }

 private:
  // Where A and B may take any order of K, they take the sparse instruction's, which meets no conflict in 64 banks.
  using Reader = std::conditional_t<is_direct, arch::SparseCores<C::chip, C::operands>, Matrix>;

  // Of the 16 lines from wave_line + line on. The latter is a constant.
  template <class Of>
  LACUNA_DEVICE static Words<8> read_dense(std::byte* memory, unsigned wave_line, int line, int step, unsigned lane) {
    using Tile = typename Of::Tile;
    if constexpr (Of::transposes_on_read) {
      const unsigned first = Of::Order::of(wave_line + line + lane % 4 * 4);
      const std::byte* address = memory + Tile::offset(lane / 16 * 8 + lane % 16 / 4, 2 * first);
      Words<2> quarters[4];
      LACUNA_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int k = step * Matrix::step + i / 2 * 32 + i % 2 * 4;
        quarters[i] = arch::load_shared_transposed(address + k * Tile::line_bytes);
      }
      return bits_as<Words<8>>(quarters);
    } else {
      const int skipped = line / Tile::period * Tile::period;
      return Reader::read_b(Tile{memory}.from(skipped), wave_line + line - skipped, step, lane);
    }
  }
};

}  // namespace lacuna::paced
