// AMD's side of arch/slices.hpp. A lane's operands are whole runs and chunks already, so no lane needs another's.
#pragma once

#include "arch/matrix.hpp"

namespace lacuna::arch {

inline constexpr Chunk zeros = {};

// A wave awaits a load by the number of those behind it, so no branch may skip one. A lane with nothing to load reads
// zeros from elsewhere.
template <int Bytes>
LACUNA_DEVICE WordsFor<Bytes> load_or_zero(const std::byte* address, bool exists) {
  WordsFor<Bytes> words = {};
  const void* from = exists ? static_cast<const void*>(address) : &zeros;
#ifdef __AMDGCN__
  // A pointer that may be to either kind of memory would make a flat load, which does not return in order.
  __builtin_memcpy(&words, (const __attribute__((address_space(1))) void*)from, Bytes);
#else
  __builtin_memcpy(&words, from, Bytes);
#endif
  return words;
}

// The compiler would put a matrix instruction off until its operands have been loaded again. It would then load them
// into other registers, and await them all to copy them back.
template <class Accumulators>
LACUNA_DEVICE void complete_here([[maybe_unused]] Accumulators& acc) {
#ifdef __AMDGCN__
  asm volatile("" : "+v"(acc));
#endif
}

template <Chip Target, Operands Kind, int Runs>
struct Slicing {
  static_assert(Runs == 4);
  using Cores = Matrix<Target, Kind, LACUNA_ROUTE_2_4>;
  static constexpr int parts = Cores::step / Cores::lane_k;
  static constexpr int steps = Runs / parts;
  static constexpr int rows = 1;
  static constexpr int runs = steps;
  static constexpr int position_loads = runs;
  static constexpr int position_runs = 1;
  static constexpr int chunks = 2 * steps;
  static constexpr int neighbours = 1;
  // On gfx950 a lane's two chunks of B are half a step apart.
  static constexpr bool has_halves = Target == Chip::gfx950;

  LACUNA_DEVICE static int line_of(unsigned lane) { return lane % 16; }
  LACUNA_DEVICE static int row_offset(int /*row*/) { return 0; }
  LACUNA_DEVICE static int first_run(unsigned lane) { return Cores::part_of(lane); }
  LACUNA_DEVICE static int first_position_run(unsigned lane) { return first_run(lane); }
  LACUNA_DEVICE static int run_offset(int run) { return run * parts; }
  LACUNA_DEVICE static int first_chunk(unsigned lane) { return Cores::part_of(lane) * (has_halves ? 1 : 2); }
  LACUNA_DEVICE static int chunk_offset(int i) { return has_halves ? 4 * i : i / 2 * 2 * parts + i % 2; }
  LACUNA_DEVICE static int first_word(unsigned lane) { return 4 * first_chunk(lane); }
  LACUNA_DEVICE static int word_offset(int step, int word) { return 4 * chunk_offset(2 * step + word / 4) + word % 4; }

  LACUNA_DEVICE static void a_operands(const Chunk (&values)[rows][runs], const Words<1> (&positions)[rows][runs],
                                       unsigned /*lane*/, typename Cores::A (&a)[steps]) {
    LACUNA_UNROLL
    for (int step = 0; step < steps; ++step) {
      const uint32_t bits = positions[0][step].word[0];
      if constexpr (facts_of(Target).cores == MatrixCores::sparse) {
        a[step] = {values[0][step], ascending(bits)};
      } else {
        a[step] = {expand_groups<Cores::element_bytes>(values[0][step], bits)};
      }
    }
  }

  LACUNA_DEVICE static void b_operands(const Chunk (&loaded)[chunks], unsigned /*lane*/, Words<8> (&b)[steps]) {
    LACUNA_UNROLL
    for (int word = 0; word < 4 * chunks; ++word) b[word / 8].word[word % 8] = loaded[word / 4].word[word % 4];
  }

  LACUNA_DEVICE static void multiply(int /*step*/, int call, const typename Cores::A& a, const Words<8>& b,
                                     typename Cores::Accumulators& acc) {
    Cores::multiply(call, a, b, acc);
  }
};

}  // namespace lacuna::arch
