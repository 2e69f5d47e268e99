// NVIDIA's side of arch/slices.hpp. mma.sp gives a lane single words of A and B, so K is reordered until the four
// words of a run stay in the lane that loaded them: lane t of a quad holds run t, whose halves go to two steps. The
// positions and B must follow that order.
#pragma once

#include "arch/matrix.hpp"

namespace lacuna::arch {

// Spelled out, so that it stays one predicated instruction. L2 fetches the whole line, which a neighbour will want.
#define LACUNA_LOAD_IF(exists, operands) \
  "{\n.reg .pred p;\nsetp.ne.b32 p, " exists ", 0;\n@p ld.global.L2::128B" operands ";\n}"

template <int Bytes>
LACUNA_DEVICE WordsFor<Bytes> load_or_zero(const std::byte* address, bool exists) {
  WordsFor<Bytes> words = {};
  uint32_t* w = words.word;
  if constexpr (Bytes == 16) {
    asm volatile(LACUNA_LOAD_IF("%5", ".v4.b32 {%0, %1, %2, %3}, [%4]")
                 : "+r"(w[0]), "+r"(w[1]), "+r"(w[2]), "+r"(w[3])
                 : "l"(address), "r"(int{exists}));
  } else if constexpr (Bytes == 8) {
    asm volatile(LACUNA_LOAD_IF("%3", ".v2.b32 {%0, %1}, [%2]")
                 : "+r"(w[0]), "+r"(w[1])
                 : "l"(address), "r"(int{exists}));
  } else {
    asm volatile(LACUNA_LOAD_IF("%2", ".u%3 %0, [%1]") : "+r"(w[0]) : "l"(address), "r"(int{exists}), "n"(8 * Bytes));
  }
  return words;
}

#undef LACUNA_LOAD_IF

template <class Accumulators>
LACUNA_DEVICE void complete_here(Accumulators& /*acc*/) {}

// L1 takes a clock for each line that a load touches, however little it reads there. With eight runs, the positions
// therefore cost half as much: each pair of lanes loads those of four runs.
template <Chip Target, Operands Kind, int Runs>
struct Slicing {
  static_assert(Runs == 4 || (Runs == 8 && multiplied_bytes(Kind) == 2));
  using Cores = Matrix<Target, Kind, LACUNA_ROUTE_2_4>;
  static constexpr int steps = Runs / 2;
  static constexpr int rows = 2;
  static constexpr int runs = Runs / 4;
  static constexpr int position_loads = 1;
  static constexpr int position_runs = Runs == 4 ? 1 : 4;
  static constexpr int chunks = Runs / 2;
  static constexpr int neighbours = 2;

  LACUNA_DEVICE static int line_of(unsigned lane) { return lane / 4; }
  LACUNA_DEVICE static int row_offset(int row) { return 8 * row; }
  LACUNA_DEVICE static int first_run(unsigned lane) { return lane % 4; }
  LACUNA_DEVICE static int first_position_run(unsigned lane) { return Runs == 4 ? lane % 4 : lane % 4 / 2 * 4; }
  LACUNA_DEVICE static int run_offset(int run) { return 4 * run; }
  LACUNA_DEVICE static int first_chunk(unsigned lane) { return lane % 4; }
  LACUNA_DEVICE static int chunk_offset(int i) { return 4 * i; }
  LACUNA_DEVICE static int first_word(unsigned lane) { return lane % 4 / 2 * 8 + lane % 2; }
  LACUNA_DEVICE static int word_offset(int step, int word) {
    return step / 2 * 32 + word % 2 * 16 + step % 2 * 4 + word / 2 * 2;
  }

  LACUNA_DEVICE static void a_operands(const Chunk (&values)[rows][runs], const Words<runs> (&positions)[rows][1],
                                       unsigned lane, typename Cores::A (&a)[steps]) {
    const Words<2> bits = step_positions(positions[0][0], positions[1][0], lane);
    LACUNA_UNROLL
    for (int step = 0; step < steps; ++step) {
      LACUNA_UNROLL
      for (int word = 0; word < 4; ++word)
        a[step].values.word[word] = values[word % 2][step / 2].word[step % 2 * 2 + word / 2];
      a[step].positions = bits.word[step % 2];
    }
  }

  // An even lane has loaded what it and its neighbour need in one step, and an odd lane the same for the next.
  LACUNA_DEVICE static void b_operands(const Chunk (&loaded)[chunks], unsigned lane, Chunk (&b)[steps]) {
    const bool is_even = lane % 2 == 0;
    LACUNA_UNROLL
    for (int step = 0; step < steps; step += 2) {
      LACUNA_UNROLL
      for (int word = 0; word < 4; ++word) {
        const uint32_t for_even = loaded[step + word % 2].word[word / 2 * 2];
        const uint32_t for_odd = loaded[step + word % 2].word[word / 2 * 2 + 1];
        const uint32_t received = exchange(is_even ? for_odd : for_even, 1);
        b[step].word[word] = is_even ? for_even : received;
        b[step + 1].word[word] = is_even ? received : for_odd;
      }
    }
  }

  LACUNA_DEVICE static void multiply(int step, int call, const typename Cores::A& a, const Chunk& b,
                                     typename Cores::Accumulators& acc) {
    if constexpr (Runs == 8) {
      if (step >= 2) return Cores::template multiply<1>(call, a, b, acc);
    }
    Cores::multiply(call, a, b, acc);
  }

 private:
  static constexpr uint32_t low_nibbles = 0x0f0f0f0f;

  LACUNA_DEVICE static uint32_t exchange(uint32_t word, int distance) {
    return __shfl_xor_sync(0xffffffff, word, distance);
  }

  // The instruction asks a lane for the positions of one word in each of the quad's four runs. Here it has them all.
  LACUNA_DEVICE static Words<2> step_positions(Words<2> upper_row, Words<2> lower_row, unsigned lane) {
    const auto of_both_steps = [shift = lane % 2 * 4](Words<2> row) {
      const uint32_t even_runs = __byte_perm(row.word[0], row.word[1], 0x5140);
      const uint32_t odd_runs = __byte_perm(row.word[0], row.word[1], 0x7362);
      return ascending((even_runs >> shift & low_nibbles) | (odd_runs << (4 - shift) & ~low_nibbles));
    };
    const uint32_t upper = of_both_steps(upper_row);
    const uint32_t lower = of_both_steps(lower_row);
    return {{__byte_perm(upper, lower, 0x5410), __byte_perm(upper, lower, 0x7632)}};
  }

  // And here it has its own run's, so the quad transposes them.
  LACUNA_DEVICE static Words<2> step_positions(Words<1> upper_row, Words<1> lower_row, unsigned lane) {
    const uint32_t upper = upper_row.word[0];
    const uint32_t lower = lower_row.word[0];
    const bool is_even = lane % 2 == 0;
    if constexpr (multiplied_bytes(Kind) == 2) {
      const uint32_t own = ascending(__byte_perm(upper, lower, 0x5410));
      const uint32_t other = exchange(own, 1);
      const uint32_t kept = is_even ? low_nibbles : ~low_nibbles;
      const uint32_t near = (own & kept) | (__funnelshift_l(other, other, is_even ? 4 : 28) & ~kept);
      const uint32_t far = exchange(near, 2);
      return {{__byte_perm(near, far, 0x6240), __byte_perm(near, far, 0x7351)}};
    } else {
      const bool is_low = lane % 4 < 2;
      const uint32_t other = exchange(is_even ? lower : upper, 1);
      const uint32_t of_even = ascending(is_even ? upper : other);
      const uint32_t of_odd = ascending(is_even ? other : lower);
      const uint32_t near = __byte_perm(of_even, of_odd, is_low ? 0x6240 : 0x7351);
      const uint32_t far = exchange(__byte_perm(of_even, of_odd, is_low ? 0x7351 : 0x6240), 2);
      return {{__byte_perm(near, far, is_low ? 0x5410 : 0x1054), __byte_perm(near, far, is_low ? 0x7632 : 0x3276)}};
    }
  }
};

}  // namespace lacuna::arch
