// Instantiates those kernels of a family that fall to one shard.
#pragma once

#include <algorithm>

#include "arch/runtime.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna {

// A kernel is not compiled for being swapped or staggered, nor for its cluster, so one may serve several rows.
template <class Loop, size_t Row>
struct Instance {
  static constexpr KernelSpec spec = catalog_of<Loop>[Row];
  static constexpr Tiling t = compiled_tiling<Loop>(spec);
  using Type = Config<Loop, spec.chip, spec.operands, spec.route, spec.a_along_k, spec.b_along_k, t.tile.m, t.tile.n,
                      t.tile.k, t.waves.m, t.waves.n, t.waves.k, t.stages, t.blocks, t.teams>;
};

template <class Loop, int Number, class Arguments>
struct Shard {
  static constexpr bool holds(const KernelSpec& spec) {
    return shard_of<Loop>(spec) == Number && facts_of(spec.chip).vendor == arch::vendor;
  }

  static constexpr auto rows = [] {
    const auto& catalog = catalog_of<Loop>;
    std::array<size_t, std::count_if(catalog_of<Loop>.begin(), catalog_of<Loop>.end(), holds)> found{};
    for (size_t row = 0, next = 0; row < catalog.size(); ++row) {
      if (holds(catalog[row])) found[next++] = row;
    }
    return found;
  }();

  template <size_t Row>
  static void launch_row(const Arguments& arguments, const Launch& launch) {
    launch_kernel(typename Instance<Loop, Row>::Type(), arguments, launch);
  }

  template <size_t... Index>
  static void launch_one(const Arguments& arguments, const Launch& launch, std::index_sequence<Index...> /*all*/) {
    using Launcher = void (*)(const Arguments&, const Launch&);
    static constexpr std::array<Launcher, sizeof...(Index)> launchers{&launch_row<rows[Index]>...};
    launchers.at(std::lower_bound(rows.begin(), rows.end(), launch.row) - rows.begin())(arguments, launch);
  }
};

template <class Loop, int Number, class Arguments>
void launch_shard(const Arguments& arguments, const Launch& launch) {
  using Own = Shard<Loop, Number, Arguments>;
  Own::launch_one(arguments, launch, std::make_index_sequence<Own::rows.size()>());
}

}  // namespace lacuna
