// The traits of arch/matrix.hpp for f32, f64 and the complex types, as far as they are the same on every chip.
#pragma once

#include <type_traits>

#include "arch/device.hpp"
#include "arch/operands.hpp"
#include "common/complex.hpp"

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

// A 2:4 A for dense traits. A lane's chunk lies within one group, whose two values it spreads to their positions.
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
