// NVIDIA's side of arch/spans.hpp. Each lane of a quad gives a step 8 columns. In mma.sp, lane t gives groups t and
// t + 4 of the step, but holds halves of the groups t / 2 + 2 i of B, so B is interleaved as it is stored. In mma, a
// lane needs the rows of B that are its columns. There a span is no single stretch: the quad's lanes take turns at
// Span / 8 columns.
#pragma once

#include "arch/matrix.hpp"
#include "arch/nvidia/barriers.hpp"

namespace lacuna::arch {

// An asynchronous copy of 8 bytes, or of zeros. L2 fetches the whole line, which later copies will want.
LACUNA_DEVICE void start_copy_from_line(std::byte* to, const std::byte* from, bool exists) {
  asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(exists ? 8 : 0)
               : "memory");
}

template <Chip Target, Operands Kind, bool Is2of4, int Span>
struct Spanning {
  using Cores = Matrix<Target, Kind, Is2of4 ? LACUNA_ROUTE_2_4 : LACUNA_ROUTE_DENSE>;
  using Run = Words<Is2of4 ? 4 : 8>;
  using Positions = Words<4>;  // of four steps: the first four in lanes 0 and 1 of a quad, and the others in 2 and 3

  static constexpr int parts = 4;
  static constexpr int part_distance = 1;
  static constexpr int rows = 2;
  static constexpr int steps = 2;
  // The padding gives the parts of two columns eight different banks of chunks.
  static constexpr int part_bytes = 2 * Span + chunk_bytes;
  static constexpr int line_bytes = parts * part_bytes;

  LACUNA_DEVICE static int line_of(unsigned lane) { return lane / 4; }
  LACUNA_DEVICE static int part_of(unsigned lane) { return lane % 4; }

  // An even lane must give the first group of all four lanes, in both rows, and an odd lane the second.
  LACUNA_DEVICE static Positions positions_of(const Words<2> (&loaded)[rows], unsigned lane) {
    const bool is_low = lane % 4 < 2;
    const bool is_even = lane % 2 == 0;
    const uint32_t kept = is_even ? 0x0f0f0f0f : 0xf0f0f0f0;
    const auto with_neighbour = [&](uint32_t own) {
      const uint32_t other = __shfl_xor_sync(0xffffffff, own, 1);
      return ascending((own & kept) | (__funnelshift_l(other, other, is_even ? 4 : 28) & ~kept));
    };
    uint32_t halves[rows][2];  // a row's 16 bits of two steps
    LACUNA_UNROLL
    for (int row = 0; row < rows; ++row) {
      const uint32_t (&words)[2] = loaded[row].word;
      const uint32_t received = __shfl_xor_sync(0xffffffff, is_low ? words[1] : words[0], 2);
      const uint32_t of_low_lanes = with_neighbour(is_low ? words[0] : received);
      const uint32_t of_high_lanes = with_neighbour(is_low ? received : words[1]);
      halves[row][0] = __byte_perm(of_low_lanes, of_high_lanes, 0x5140);
      halves[row][1] = __byte_perm(of_low_lanes, of_high_lanes, 0x7362);
    }
    Positions positions;
    LACUNA_UNROLL
    for (int i = 0; i < 4; ++i) {
      positions.word[i] = __byte_perm(halves[0][i / 2], halves[1][i / 2], i % 2 == 0 ? 0x5410 : 0x7632);
    }
    return positions;
  }

  LACUNA_DEVICE static typename Cores::A a_operand(const Run (&weights)[rows], const Positions& positions, int run,
                                                   int step, unsigned /*lane*/) {
    const auto four_from = [&](int first) {
      return Chunk{weights[0].word[first], weights[1].word[first], weights[0].word[first + 1],
                   weights[1].word[first + 1]};
    };
    if constexpr (Is2of4) {
      return {four_from(2 * step), positions.word[run % 2 * 2 + step]};
    } else {
      return {{four_from(4 * step), four_from(4 * step + 2)}};
    }
  }

  LACUNA_DEVICE static void multiply(int run, int call, const typename Cores::A& a, const Chunk& b,
                                     typename Cores::Accumulators& acc) {
    if constexpr (Is2of4) {
      if (run >= 2) return Cores::template multiply<1>(call, a, b, acc);
    }
    Cores::multiply(call, a, b, acc);
  }

  LACUNA_DEVICE static unsigned stored_at(unsigned chunk) {
    if constexpr (Is2of4) return chunk / (Span / 8) * 2 * part_bytes + chunk % (Span / 8) * chunk_bytes;
    const unsigned in_step = Span == 64 ? chunk % 4 * part_bytes : chunk % 2 * 2 * part_bytes + chunk % 4 / 2 * 8;
    return chunk / 4 * chunk_bytes + in_step;
  }

  LACUNA_DEVICE static void store_b(std::byte* place, const Chunk& first, const Chunk& second) {
    LACUNA_UNROLL
    for (int half = 0; half < 2; ++half) {
      const Chunk& own = half == 0 ? first : second;
      if constexpr (Is2of4) {
        store_shared(place + half * part_bytes,
                     Chunk{first.word[half], second.word[half], first.word[2 + half], second.word[2 + half]});
      } else if constexpr (Span == 64) {
        store_shared(place + half * Span, own);
      } else {
        store_shared(place + half * Span, Words<2>{own.word[0], own.word[1]});
        store_shared(place + half * Span + part_bytes, Words<2>{own.word[2], own.word[3]});
      }
    }
  }

  LACUNA_DEVICE static unsigned read_at(unsigned lane) { return part_of(lane) * part_bytes; }

  LACUNA_DEVICE static Chunk read_b(const std::byte* place, int run, int step) {
    return load_shared<Chunk>(place + (2 * run + step) * chunk_bytes);
  }
};

}  // namespace lacuna::arch
