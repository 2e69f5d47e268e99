// The traits of arch/matrix.hpp that are the same on every chip: for the vector units, and for full precision.
#pragma once

#include <type_traits>

#include "arch/device.hpp"
#include "arch/operands.hpp"
#include "arch/positions.hpp"
#include "common/complex.hpp"

namespace lacuna {

// Integer sums wrap, as they do in the matrix instructions.
LACUNA_DEVICE int32_t multiply_add(int32_t a, int32_t b, int32_t sum) {
  return static_cast<int32_t>(static_cast<uint32_t>(sum) + static_cast<uint32_t>(a * b));
}

}  // namespace lacuna

namespace lacuna::arch {

template <Operands Kind, lacuna_type Type = types_of(Kind).b,
          class Real = std::conditional_t<Type == LACUNA_F32 || Type == LACUNA_COMPLEX_F32, float, double>>
using FullPrecision = std::conditional_t<is_complex(Type), Complex<Real>, Real>;

// A lane takes a chunk of one row of A and of one column of B, and each call multiplies one element of them. Places
// says which row, which column, and which chunk of the step.
template <Operands Kind, class Places>
struct ChunkLanes : Places {
  using Accumulator = FullPrecision<Kind>;
  static constexpr int calls = chunk_bytes / sizeof(Accumulator);
  static constexpr int step = Places::parts * calls;

  struct alignas(chunk_bytes) A {
    Accumulator element[calls] = {};
  };
  using B = A;

  LACUNA_DEVICE static int chunk_of(int k_step, unsigned lane) {
    return k_step * Places::parts + Places::part_of(lane);
  }

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& /*none*/, int row, int k_step, unsigned lane) {
    return load_shared<A>(values.at(row + Places::a_line_of(lane), chunk_of(k_step, lane) * chunk_bytes));
  }

  template <class Tile>
  LACUNA_DEVICE static B read_b(const Tile& tile, int col, int k_step, unsigned lane) {
    return load_shared<B>(tile.at(col + Places::col_of(lane, 0), chunk_of(k_step, lane) * chunk_bytes));
  }
};

// Each lane has one accumulator. The lanes of a row or a column read the same chunk, which shared memory serves at
// once.
template <int Lanes>
struct LaneGrid {
  static constexpr int lanes = Lanes;
  static constexpr int rows = 8;
  static constexpr int cols = Lanes / rows;
  static constexpr int parts = 1;
  static constexpr int per_lane = 1;

  LACUNA_DEVICE static int part_of(unsigned /*lane*/) { return 0; }
  LACUNA_DEVICE static int a_line_of(unsigned lane) { return lane % rows; }
  LACUNA_DEVICE static int row_of(unsigned lane, int /*i*/) { return lane % rows; }
  LACUNA_DEVICE static int col_of(unsigned lane, int /*i*/) { return lane / rows; }
};

// Plain multiply-adds in the place of a matrix instruction.
template <Operands Kind, int Lanes>
struct VectorUnit : ChunkLanes<Kind, LaneGrid<Lanes>> {
  using Accumulators = FullPrecision<Kind>[1];

  template <class A>
  LACUNA_DEVICE static void multiply(int call, const A& a, const A& b, Accumulators& acc) {
    acc[0] = multiply_add(a.element[call], b.element[call], acc[0]);
  }
};

// The same for 8 and 16 bits. A call takes one word of A and of B, and a 2:4 A is expanded as it is read.
template <Operands Kind, int Lanes, bool Is24>
struct NarrowVectorUnit : LaneGrid<Lanes> {
  using Grid = LaneGrid<Lanes>;
  static constexpr int element_bytes = multiplied_bytes(Kind);
  static constexpr int calls = 4;
  static constexpr int step = chunk_bytes / element_bytes;

  using Accumulator = std::conditional_t<Kind == Operands::i8, int32_t, float>;
  using Accumulators = Accumulator[1];
  using A = Chunk;
  using B = Chunk;

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& positions, int row, int k_step, unsigned lane) {
    const int line = row + Grid::a_line_of(lane);
    if constexpr (Is24) {
      using Bits = std::conditional_t<step == 8, uint8_t, uint16_t>;
      return expand_groups<element_bytes>(load_shared<Words<2>>(values.at(line, k_step * chunk_bytes / 2)),
                                          load_shared<Bits>(positions.at(line, k_step * sizeof(Bits))));
    } else {
      return load_shared<Chunk>(values.at(line, k_step * chunk_bytes));
    }
  }

  template <class Tile>
  LACUNA_DEVICE static B read_b(const Tile& tile, int col, int k_step, unsigned lane) {
    return load_shared<Chunk>(tile.at(col + Grid::col_of(lane, 0), k_step * chunk_bytes));
  }

  LACUNA_DEVICE static void multiply(int call, const A& a, const B& b, Accumulators& acc) {
    LACUNA_UNROLL
    for (int bit = 0; bit < 32; bit += 8 * element_bytes) {
      acc[0] = multiply_add(value_of(a.word[call] >> bit), value_of(b.word[call] >> bit), acc[0]);
    }
  }

 private:
  LACUNA_DEVICE static Accumulator value_of(uint32_t code) {
    if constexpr (Kind == Operands::i8) {
      return static_cast<int8_t>(code);
    } else {
      return Kind == Operands::f16 ? from_f16(code) : decode_bf16(code & 0xffff);
    }
  }
};

// A 2:4 A for dense traits in full precision. A lane's chunk lies within one group, whose two values it spreads to
// their positions.
template <class Dense>
struct SpreadingGroups : Dense {
  template <class Values, class Positions>
  LACUNA_DEVICE static typename Dense::A read_a(const Values& values, const Positions& positions, int row, int k_step,
                                                unsigned lane) {
    using Element = Words<sizeof(typename Dense::Accumulator) / 4>;
    const int line = row + Dense::a_line_of(lane);
    const unsigned k = Dense::chunk_of(k_step, lane) * Dense::calls;
    const uint32_t nibble = load_shared<uint8_t>(positions.at(line, k / 8)) >> (k & 4);
    const Element kept[] = {load_shared<Element>(values.at(line, k / 4 * 2 * sizeof(Element))),
                            load_shared<Element>(values.at(line, (k / 4 * 2 + 1) * sizeof(Element)))};
    Element spread[Dense::calls];
    LACUNA_UNROLL
    for (int i = 0; i < Dense::calls; ++i) {
      const uint32_t position = (k + i) % 4;
      LACUNA_UNROLL
      for (size_t w = 0; w < sizeof(Element) / 4; ++w) {
        const uint32_t second = position == (nibble >> 2 & 3) ? kept[1].word[w] : 0;
        spread[i].word[w] = position == (nibble & 3) ? kept[0].word[w] : second;
      }
    }
    return bits_as<typename Dense::A>(spread);
  }
};

}  // namespace lacuna::arch
