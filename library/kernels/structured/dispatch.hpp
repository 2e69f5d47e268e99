// Defines launch_group, for the translation units that instantiate it.
#pragma once

#include <array>
#include <utility>

#include "kernels/structured/config.hpp"
#include "kernels/structured/launch.hpp"

namespace lacuna {

// Each main loop specialises this with a static function `launch`, of the type Launch.
template <class C, bool IsHopper = C::family == Family::hopper>
struct Launcher;

template <Family Loop, Operands Kind, bool AlongK, size_t Index>
constexpr Launch* launcher_in_group() {
  constexpr KernelSpec spec = catalog[Index];
  if constexpr (arch::is_of_this_vendor(spec.chip) && spec.family == Loop && spec.operands == Kind &&
                spec.b_along_k == AlongK) {
    return &Launcher<ConfigOf<Index>>::launch;
  } else {
    return nullptr;
  }
}

template <Family Loop, Operands Kind, bool AlongK, size_t... Index>
constexpr std::array<Launch*, catalog.size()> launchers_in_group(std::index_sequence<Index...> /*all*/) {
  return {launcher_in_group<Loop, Kind, AlongK, Index>()...};
}

template <Family Loop, Operands Kind, bool AlongK>
void launch_group(const StructuredProduct& product, const Choice& choice, const LaunchContext& context) {
  static constexpr auto launchers = launchers_in_group<Loop, Kind, AlongK>(std::make_index_sequence<catalog.size()>());
  launchers[choice.kernel](product, choice, context);
}

}  // namespace lacuna
