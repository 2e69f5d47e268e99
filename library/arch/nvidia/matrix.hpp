// NVIDIA's side of arch/matrix.hpp: mma and mma.sp. Lane 4 g + t works on rows g and g + 8 of A and on column g of B.
#pragma once

#include <type_traits>

#include "arch/device.hpp"
#include "arch/operands.hpp"
#include "arch/positions.hpp"
#include "arch/vector_unit.hpp"

// NOLINTBEGIN(bugprone-branch-clone): it does not read assembly
namespace lacuna::arch {

// Four matrices of eight chunks: each lane names one chunk, and gets one word of each matrix.
template <bool Transposed = false>
LACUNA_DEVICE Chunk load_matrices(const std::byte* chunk) {
  Chunk words;
  uint32_t (&w)[4] = words.word;
  if constexpr (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "r"(shared_address(chunk))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "r"(shared_address(chunk))
                 : "memory");
  }
  return words;
}

// For 16-bit types, even lanes give the positions of the first 16 of a step's K in both their rows, odd lanes the rest.
LACUNA_DEVICE uint32_t pair_positions(uint32_t upper_row, uint32_t lower_row, unsigned lane) {
  return __byte_perm(upper_row, lower_row, lane % 2 == 0 ? 0x5410 : 0x7632);
}

// From global to shared memory, past the registers.
struct AsyncCopies {
  // A piece that does not exist becomes zeros. The instruction can also take part of one, but compute-sanitizer then
  // reports a read of all of it.
  template <int Bytes>
  LACUNA_DEVICE static void start(std::byte* to, const std::byte* from, bool exists) {
    if constexpr (Bytes == chunk_bytes) {
      asm volatile(
          "{\n.reg .pred absent;\nsetp.eq.b32 absent, %2, 0;\ncp.async.cg.shared.global [%0], [%1], 16, absent;\n}" ::
              "r"(shared_address(to)),
          "l"(from), "r"(int{exists})
          : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)), "l"(from),
                   "r"(exists ? Bytes : 0), "n"(Bytes)
                   : "memory");
    }
  }

  LACUNA_DEVICE static void end_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }

  template <int Groups>
  LACUNA_DEVICE static void wait_until_pending() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Groups) : "memory");
  }
};

struct Lanes16x8 {
  static constexpr int lanes = 32;
  static constexpr int rows = 16;
  static constexpr int cols = 8;
  static constexpr int per_lane = 4;

  LACUNA_DEVICE static int row_of(unsigned lane, int i) { return lane / 4 + i / 2 * 8; }
  LACUNA_DEVICE static int col_of(unsigned lane, int i) { return lane % 4 * 2 + i % 2; }
};

// What a dense and a 2:4 A of 8 or 16 bits have in common.
template <Operands Kind>
struct NarrowCores : Lanes16x8 {
  static constexpr int step = 4 * chunk_bytes / multiplied_bytes(Kind);

  using Accumulator = std::conditional_t<Kind == Operands::i8, int32_t, float>;
  using Accumulators = Accumulator[per_lane];
  using B = Chunk;

  template <class Tile>
  LACUNA_DEVICE static B read_b(const Tile& tile, int col, int k_step, unsigned lane) {
    return load_matrices(tile.at(col + lane % 8, (4 * k_step + lane / 8) * chunk_bytes));
  }

  // From a tile whose lines run along N.
  template <class Tile>
  LACUNA_DEVICE static B read_b_transposed(const Tile& tile, int col, int k_step, unsigned lane) {
    return load_matrices<true>(tile.at(k_step * step + lane, 2 * col));
  }
};

template <Operands Kind>
struct SparseCores : NarrowCores<Kind> {
  static constexpr int calls = 1;

  struct A {
    Chunk values = {};
    uint32_t positions = first_two_positions;
  };

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& positions, int row, int k_step, unsigned lane) {
    const auto word = [&](int half, int index) {
      return load_shared<uint32_t>(positions.at(row + lane / 4 + 8 * half, 4 * index));
    };
    // For 8-bit types a lane gives 32 of K in one of its rows.
    const uint32_t bits = Kind == Operands::i8 ? word(lane % 2, 2 * k_step + lane % 4 / 2)
                                               : pair_positions(word(0, k_step), word(1, k_step), lane);
    return {load_matrices(values.at(row + lane % 16, (2 * k_step + lane / 16) * chunk_bytes)), ascending(bits)};
  }

#define LACUNA_MMA_SP(form, sum)                                                                                    \
  asm("mma.sp::ordered_metadata.sync.aligned." form                                                                 \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3}, %12, %13;"                        \
      : sum(acc[0]), sum(acc[1]), sum(acc[2]), sum(acc[3])                                                          \
      : "r"(a.values.word[0]), "r"(a.values.word[1]), "r"(a.values.word[2]), "r"(a.values.word[3]), "r"(b.word[0]), \
        "r"(b.word[1]), "r"(b.word[2]), "r"(b.word[3]), "r"(a.positions), "n"(Pair))

  // For 16-bit types, the positions are those of this pair of each quad's lanes.
  template <int Pair = 0, class Accumulators>
  LACUNA_DEVICE static void multiply(int /*call*/, const A& a, const Chunk& b, Accumulators& acc) {
    if constexpr (Kind == Operands::i8) {
      LACUNA_MMA_SP("m16n8k64.row.col.s32.s8.s8.s32", "+r");
    } else if constexpr (Kind == Operands::f16) {
      LACUNA_MMA_SP("m16n8k32.row.col.f32.f16.f16.f32", "+f");
    } else {
      LACUNA_MMA_SP("m16n8k32.row.col.f32.bf16.bf16.f32", "+f");
    }
  }

#undef LACUNA_MMA_SP
};

template <Operands Kind>
struct DenseCores : NarrowCores<Kind> {
  static constexpr int calls = 2;

  struct A {
    Chunk half[calls] = {};
  };

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& /*none*/, int row, int k_step, unsigned lane) {
    const auto half = [&](int call) {
      return load_matrices(values.at(row + lane % 16, (4 * k_step + 2 * call + lane / 16) * chunk_bytes));
    };
    return {{half(0), half(1)}};
  }

  // From a tile whose lines run along M.
  template <class Values>
  LACUNA_DEVICE static A read_a_transposed(const Values& values, int row, int k_step, unsigned lane) {
    const auto half = [&](int call) {
      return load_matrices<true>(
          values.at(32 * k_step + 16 * call + lane / 16 * 8 + lane % 8, 2 * row + lane / 8 % 2 * 16));
    };
    return {{half(0), half(1)}};
  }

#define LACUNA_MMA(form, sum)                                                                     \
  asm("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : sum(acc[0]), sum(acc[1]), sum(acc[2]), sum(acc[3])                                        \
      : "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "r"(b.word[2 * call]), "r"(b.word[2 * call + 1]))

  template <class Accumulators>
  LACUNA_DEVICE static void multiply(int call, const A& a, const Chunk& b, Accumulators& acc) {
    const uint32_t (&w)[4] = a.half[call].word;
    if constexpr (Kind == Operands::i8) {
      LACUNA_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
    } else if constexpr (Kind == Operands::f16) {
      LACUNA_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
    } else {
      LACUNA_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
    }
  }

#undef LACUNA_MMA
};

// Hopper's matrix cores multiply f64 as fast as its vector units do f32, in far fewer instructions. So f32 is widened
// as it is read, and its sums are rounded once, at the end.
template <Operands Kind>
struct DoubleCores : Lanes16x8 {
  static constexpr int step = 8;
  static constexpr int calls = 1;

  using Accumulator = FullPrecision<Kind>;

  struct Accumulators {
    double wide[per_lane];

    LACUNA_DEVICE Accumulator operator[](int i) const { return static_cast<Accumulator>(wide[i]); }
  };
  // A lane takes two neighbours of K for the instruction's t and t + 4, in A and B alike.
  struct B {
    double first = 0;
    double second = 0;
  };
  struct A {
    B upper;
    B lower;
  };

  template <class Tile>
  LACUNA_DEVICE static B read_b(const Tile& tile, int col, int k_step, unsigned lane) {
    struct alignas(2 * sizeof(Accumulator)) Pair {
      Accumulator element[2];
    };
    const auto pair = load_shared<Pair>(tile.at(col + lane / 4, (4 * k_step + lane % 4) * sizeof(Pair)));
    return {pair.element[0], pair.element[1]};
  }

  template <class Values, class Positions>
  LACUNA_DEVICE static A read_a(const Values& values, const Positions& /*none*/, int row, int k_step, unsigned lane) {
    return {read_b(values, row, k_step, lane), read_b(values, row + 8, k_step, lane)};
  }

  LACUNA_DEVICE static void multiply(int /*call*/, const A& a, const B& b, Accumulators& acc) {
    double (&s)[4] = acc.wide;
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+d"(s[0]), "+d"(s[1]), "+d"(s[2]), "+d"(s[3])
        : "d"(a.upper.first), "d"(a.lower.first), "d"(a.upper.second), "d"(a.lower.second), "d"(b.first),
          "d"(b.second));
  }
};

template <Chip Target, Operands Kind, lacuna_route Route>
constexpr auto matrix_traits() {
  constexpr bool is_2_4 = Route == LACUNA_ROUTE_2_4;
  if constexpr (!is_full_precision(Kind)) {
    return std::conditional_t<is_2_4, SparseCores<Kind>, DenseCores<Kind>>();
  } else if constexpr (facts_of(Target).has_full_precision_cores) {
    return DoubleCores<Kind>();
  } else {
    return std::conditional_t<is_2_4, SpreadingGroups<VectorUnit<Kind, 32>>, VectorUnit<Kind, 32>>();
  }
}

template <Chip Target, Operands Kind, lacuna_route Route>
using Matrix = decltype(matrix_traits<Target, Kind, Route>());

}  // namespace lacuna::arch
// NOLINTEND(bugprone-branch-clone)
