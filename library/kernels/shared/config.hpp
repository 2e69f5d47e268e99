#pragma once

#include "select/catalog.hpp"

namespace lacuna {

// A KernelSpec as a type. Its arguments are spelled out so that a kernel's symbol tells a profiler what it is.
template <Chip Target, Family Loop, Operands Kind, bool AlongK, int M, int N, int K, int WavesM, int WavesN, int WavesK,
          int Stages, int Blocks, int Teams, lacuna_route Route, bool AAlongK>
struct Config {
  static constexpr Chip chip = Target;
  static constexpr Family family = Loop;
  static constexpr Operands operands = Kind;
  static constexpr bool b_along_k = AlongK;
  static constexpr int m = M;
  static constexpr int n = N;
  static constexpr int k = K;
  static constexpr int waves_m = WavesM;
  static constexpr int waves_n = WavesN;
  static constexpr int waves_k = WavesK;
  static constexpr int stages = Stages;
  static constexpr int blocks = Blocks;
  static constexpr int teams = Teams;
  static constexpr lacuna_route route = Route;
  static constexpr bool is_2_4 = Route == LACUNA_ROUTE_2_4;
  static constexpr bool a_along_k = AAlongK;

  static constexpr KernelSpec spec{
      Target,          Loop,  Kind,   AlongK, {{M, N, K}, {WavesM, WavesN, WavesK}, Stages, Blocks, Teams},
      Multicast::none, Route, AAlongK};
  static constexpr int threads = spec.threads();
  static constexpr int stored = stored_bytes(Kind);
  static constexpr int multiplied = multiplied_bytes(Kind);
  static constexpr int values_bytes = spec.values_bytes();
  static constexpr int b_bytes = spec.b_bytes();
  static constexpr int stage_bytes = spec.stage_bytes();
  static constexpr int shared_bytes = spec.shared_bytes();
  static constexpr int panel_line_bytes = spec.panel_line_bytes();
  static constexpr int span_bytes = spec.span_bytes();
  static constexpr int slab_rows = spec.slab_rows();
};

// Hopper's kernels learn their stages and their cluster at run time, so one serves several rows of the catalogue.
// Likewise a kernel does not know whether its product is swapped.
template <int Index, KernelSpec Spec = catalog[Index], Tiling T = Spec.tiling>
using ConfigOf =
    Config<Spec.chip, Spec.family, Spec.operands, Spec.b_along_k, T.tile.m, T.tile.n, T.tile.k, T.waves.m, T.waves.n,
           T.waves.k, Spec.family == Family::hopper ? 0 : T.stages, T.blocks, T.teams, Spec.route, Spec.a_along_k>;

}  // namespace lacuna
