// AMD's side of arch/spans.hpp. A run is what a lane gives to one step.
#pragma once

#include "arch/bits.hpp"
#include "arch/matrix.hpp"

namespace lacuna::arch {

// A block has but one barrier, so all of its groups of waves wait together.
template <int Waves>
LACUNA_DEVICE void group_barrier(int /*group*/) {
  lds_barrier();
}

template <Chip Target, Operands Kind, bool Is2of4, int Span>
struct Spanning {
  using Cores = Matrix<Target, Kind, Is2of4 ? LACUNA_ROUTE_2_4 : LACUNA_ROUTE_DENSE>;
  using Run = Words<Is2of4 ? 4 : 8>;
  using Positions = Words<2>;

  static constexpr int parts = Cores::lanes / 16;
  static constexpr int part_distance = 16;
  static constexpr int rows = 1;
  // On RDNA 3 both halves of the wave must hold all of A. They decode different spans, and take turns to share them.
  static constexpr int steps = parts * Cores::lane_k / Cores::step;
  static constexpr int line_bytes = 2 * parts * Span + chunk_bytes;

  LACUNA_DEVICE static int line_of(unsigned lane) { return lane % 16; }
  LACUNA_DEVICE static int part_of(unsigned lane) { return lane / 16; }

  LACUNA_DEVICE static Positions positions_of(const Words<2> (&loaded)[rows], unsigned /*lane*/) {
    if constexpr (facts_of(Target).cores != MatrixCores::sparse) return loaded[0];
    return {ascending(loaded[0].word[0]), ascending(loaded[0].word[1])};
  }

  LACUNA_DEVICE static typename Cores::A a_operand(const Run (&weights)[rows], const Positions& positions, int run,
                                                   int step, unsigned lane) {
    const uint32_t bits = positions.word[run / 2] >> (run % 2 * 16);
    if constexpr (Is2of4 && facts_of(Target).cores == MatrixCores::sparse) {
      return {weights[0], bits};
    } else {
      Words<8> dense;
      if constexpr (Is2of4) {
        dense = expand_groups<2>(weights[0], bits);
      } else {
        dense = weights[0];
      }
      if constexpr (steps > 1) {
        LACUNA_UNROLL
        for (uint32_t& word : dense.word) word = of_lane(word, lane % 16 + 16 * step);
      }
      return {dense};
    }
  }

  LACUNA_DEVICE static void multiply(int /*run*/, int call, const typename Cores::A& a, const Words<8>& b,
                                     typename Cores::Accumulators& acc) {
    Cores::multiply(call, a, b, acc);
  }

  LACUNA_DEVICE static unsigned stored_at(unsigned chunk) { return chunk * chunk_bytes; }

  LACUNA_DEVICE static void store_b(std::byte* place, const Chunk& first, const Chunk& second) {
    store_shared(place, first);
    store_shared(place + parts * Span, second);
  }

  LACUNA_DEVICE static unsigned read_at(unsigned lane) {
    const int part = steps > 1 ? 0 : part_of(lane);
    return has_halves ? part / 2 * 2 * Span + part % 2 * chunk_bytes : part * 2 * Span;
  }

  LACUNA_DEVICE static Words<8> read_b(const std::byte* place, int run, int step) {
    const std::byte* first = place + run * 2 * chunk_bytes + step * 2 * Span;
    const Chunk chunks[] = {load_shared<Chunk>(first),
                            load_shared<Chunk>(first + (has_halves ? 4 * Span : chunk_bytes))};
    return bits_as<Words<8>>(chunks);
  }

 private:
  // On gfx950 a lane's two chunks of B belong to the runs of two other lanes.
  static constexpr bool has_halves = Is2of4 && Target == Chip::gfx950;
};

}  // namespace lacuna::arch
