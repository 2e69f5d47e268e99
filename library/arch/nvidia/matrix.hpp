// NVIDIA's side of arch/matrix.hpp: mma.sp. Lane 4 g + t works on rows g and g + 8 of A and on column g of B.
#pragma once

#include <type_traits>

#include "arch/device.hpp"
#include "arch/positions.hpp"
#include "select/kernel_spec.hpp"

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
  // Reads only the first `existing` bytes, and writes zeros for the rest.
  template <int Bytes>
  LACUNA_DEVICE static void start(std::byte* to, const std::byte* from, int existing) {
    if constexpr (Bytes == chunk_bytes) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(existing)
                   : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)), "l"(from), "r"(existing),
                   "n"(Bytes)
                   : "memory");
    }
  }

  // All or nothing, in a third of the instructions.
  template <int Bytes>
  LACUNA_DEVICE static void start_whole(std::byte* to, const std::byte* from, bool exists) {
    if constexpr (Bytes == chunk_bytes) {
      asm volatile(
          "{\n.reg .pred absent;\nsetp.eq.b32 absent, %2, 0;\ncp.async.cg.shared.global [%0], [%1], 16, absent;\n}" ::
              "r"(shared_address(to)),
          "l"(from), "r"(int{exists})
          : "memory");
    } else {
      start<Bytes>(to, from, exists ? Bytes : 0);
    }
  }

  LACUNA_DEVICE static void end_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }

  template <int Groups>
  LACUNA_DEVICE static void wait_until_pending() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Groups) : "memory");
  }
};

template <Chip Target, Operands Kind>
struct SparseCores {
  static constexpr int lanes = 32;
  static constexpr int rows = 16;
  static constexpr int cols = 8;
  static constexpr int step = 4 * chunk_bytes / multiplied_bytes(Kind);
  static constexpr int sums = 4;
  static constexpr int calls = 1;

  using Sum = std::conditional_t<Kind == Operands::i8, int32_t, float>;
  using Sums = Sum[sums];
  using B = Chunk;
  using Copies = AsyncCopies;

  struct A {
    Chunk values = {};
    uint32_t positions = first_two_positions;
  };

  LACUNA_DEVICE static int row_of(unsigned lane, int i) { return lane / 4 + i / 2 * 8; }
  LACUNA_DEVICE static int col_of(unsigned lane, int i) { return lane % 4 * 2 + i % 2; }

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

  template <class Tile>
  LACUNA_DEVICE static B read_b(const Tile& tile, int col, int k_step, unsigned lane) {
    return load_matrices(tile.at(col + lane % 8, (4 * k_step + lane / 8) * chunk_bytes));
  }

  // From a tile whose lines run along N.
  template <class Tile>
  LACUNA_DEVICE static B read_b_transposed(const Tile& tile, int col, int k_step, unsigned lane) {
    return load_matrices<true>(tile.at(k_step * step + lane, 2 * col));
  }

#define LACUNA_MMA_SP(form, sum)                                                                                    \
  asm("mma.sp::ordered_metadata.sync.aligned." form                                                                 \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3}, %12, 0;"                          \
      : sum(sums[0]), sum(sums[1]), sum(sums[2]), sum(sums[3])                                                      \
      : "r"(a.values.word[0]), "r"(a.values.word[1]), "r"(a.values.word[2]), "r"(a.values.word[3]), "r"(b.word[0]), \
        "r"(b.word[1]), "r"(b.word[2]), "r"(b.word[3]), "r"(a.positions))

  LACUNA_DEVICE static void multiply(int /*call*/, const A& a, const B& b, Sums& sums) {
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

template <Chip Target, Operands Kind, lacuna_route Route>
using Matrix = SparseCores<Target, Kind>;

}  // namespace lacuna::arch
