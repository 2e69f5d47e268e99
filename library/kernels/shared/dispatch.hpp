// From a kernel's number to its Config. Kernels are compiled in groups, by family, route, types and layout of B.
#pragma once

#include <array>
#include <utility>

#include "arch/device.hpp"
#include "kernels/shared/config.hpp"

namespace lacuna {

template <Family Loop, lacuna_route Route, Operands Kind, bool AlongK>
struct Group {
  static constexpr bool holds(const KernelSpec& spec) {
    return spec.operands == Kind && spec.family == Loop && spec.route == Route && spec.b_along_k == AlongK &&
           arch::is_of_this_vendor(spec.chip);
  }

  static constexpr auto kernels = [] {
    std::array<int, std::count_if(catalog.begin(), catalog.end(), holds)> found{};
    for (size_t kernel = 0, next = 0; kernel < catalog.size(); ++kernel) {
      if (holds(catalog[kernel])) found[next++] = static_cast<int>(kernel);
    }
    return found;
  }();

  // Calls Launcher<C>::launch for the kernel's Config.
  template <template <class> class Launcher, class... Arguments>
  static void launch(int kernel, const Arguments&... arguments) {
    static constexpr auto launchers = launchers_of<Launcher, Arguments...>(std::make_index_sequence<kernels.size()>());
    launchers[std::lower_bound(kernels.begin(), kernels.end(), kernel) - kernels.begin()](arguments...);
  }

 private:
  template <template <class> class Launcher, class... Arguments, size_t... Index>
  static constexpr std::array<void (*)(const Arguments&...), sizeof...(Index)> launchers_of(
      std::index_sequence<Index...> /*all*/) {
    return {launcher_of<Launcher, kernels[Index]>()...};
  }

  // GCC 12 crashes if ConfigOf stands in the pack expansion.
  template <template <class> class Launcher, int Kernel>
  static constexpr auto launcher_of() {
    return &Launcher<ConfigOf<Kernel>>::launch;
  }
};

// Pick::of<Index>() for every kernel of the catalogue.
template <class Pick, size_t... Index>
constexpr auto table_of(std::index_sequence<Index...> /*all*/) {
  return std::array{Pick::template of<Index>()...};
}

template <class Pick>
inline constexpr auto table_by_kernel = table_of<Pick>(std::make_index_sequence<catalog.size()>());

}  // namespace lacuna
