// From a row of a family's catalogue to the kernel that is compiled for it.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "kernels/catalog_rows.hpp"
#include "kernels/launch.hpp"

namespace lacuna {

// A KernelSpec as a type. Its arguments are spelled out so that a kernel's symbol tells a profiler what it is.
template <class MainLoop, Chip Target, Operands Kind, lacuna_route Route, bool AAlongK, bool BAlongK, int M, int N,
          int K, int WavesM, int WavesN, int WavesK, int Stages, int Blocks, int Teams>
struct Config {
  using Loop = MainLoop;
  static constexpr Chip chip = Target;
  static constexpr Operands operands = Kind;
  static constexpr lacuna_route route = Route;
  static constexpr bool a_along_k = AAlongK;
  static constexpr bool b_along_k = BAlongK;
  static constexpr int m = M;
  static constexpr int n = N;
  static constexpr int k = K;
  static constexpr int waves_m = WavesM;
  static constexpr int waves_n = WavesN;
  static constexpr int waves_k = WavesK;
  static constexpr int stages = Stages;
  static constexpr int blocks = Blocks;
  static constexpr int teams = Teams;

  static constexpr KernelSpec spec = Loop::complete(
      {Target, Kind, Route, AAlongK, BAlongK, false, {{M, N, K}, {WavesM, WavesN, WavesK}, Stages, Blocks, Teams}});
  static constexpr bool is_2_4 = Route == LACUNA_ROUTE_2_4;
  static constexpr bool has_slots = Route == LACUNA_ROUTE_BLOCKED_ELL;
  static constexpr int lanes = facts_of(Target).lanes;
  static constexpr int threads = spec.threads;
  // The bytes of an element: in A, in B, and in shared memory.
  static constexpr int a_element = a_bits(Kind) / 8;
  static constexpr int b_element = b_bytes(Kind);
  static constexpr int multiplied = multiplied_bytes(Kind);
  static constexpr int a_tile_bytes = spec.a_tile_bytes();
  static constexpr int b_tile_bytes = spec.b_tile_bytes();
  static constexpr int stage_bytes = spec.stage_bytes;
  static constexpr int shared_bytes = spec.shared_bytes;
};

// Without what the family's kernels learn only at run time.
template <class Loop>
constexpr Tiling compiled_tiling(const KernelSpec& spec) {
  if constexpr (requires { Loop::compiled(spec.tiling); }) return Loop::compiled(spec.tiling);
  return spec.tiling;
}

// A family's instances are spread over shards, which can be compiled apart. Rows that share a Config get the same one.
template <class Loop>
constexpr int shard_of(const KernelSpec& spec) {
  const auto [m, n, k] = compiled_tiling<Loop>(spec).tile;
  const int mixed = static_cast<int>(spec.operands) * 2 + (spec.b_along_k ? 1 : 0) + m / 16 * 5 + n / 8 * 3 + k / 8;
  return mixed % Loop::shards;
}

// shard.hpp defines this, for the shards' translation units alone.
template <class Loop, int Number, class Arguments>
void launch_shard(const Arguments& arguments, const Launch& launch);

// Calls the family's launch_kernel(Config, arguments, launch).
template <class Loop, class Arguments, int... Number>
void launch_instance(const Arguments& arguments, const Launch& launch, std::integer_sequence<int, Number...> /*all*/) {
  static constexpr std::array shards{&launch_shard<Loop, Number, Arguments>...};
  shards[shard_of<Loop>(launch.spec)](arguments, launch);
}

template <class Loop, class Arguments>
void launch_instance(const Arguments& arguments, const Launch& launch) {
  launch_instance<Loop>(arguments, launch, std::make_integer_sequence<int, Loop::shards>());
}

// For a family without tiles: calls visit with the kind as a constant.
template <class Loop, size_t Index = 0, class Visit>
void with_operands(Operands kind, const Visit& visit) {
  if (kind == Loop::kinds[Index]) return visit(std::integral_constant<Operands, Loop::kinds[Index]>());
  if constexpr (Index + 1 < std::size(Loop::kinds)) with_operands<Loop, Index + 1>(kind, visit);
}

}  // namespace lacuna
