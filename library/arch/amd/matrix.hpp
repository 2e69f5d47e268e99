// AMD's side of arch/matrix.hpp.
#pragma once

#include <type_traits>

#include "arch/amd/dense.hpp"
#include "arch/amd/full_precision.hpp"
#include "arch/amd/sparse.hpp"

namespace lacuna::arch {

template <Chip Target, Operands Kind, lacuna_route Route>
constexpr auto matrix_traits() {
  constexpr bool is_2_4 = Route == LACUNA_ROUTE_2_4;
  if constexpr (is_full_precision(Kind)) {
    using Dense = std::conditional_t<lanes_of(Target) == 64, FullPrecisionCores<Kind>, VectorUnit<Kind, 32>>;
    return std::conditional_t<is_2_4, SpreadingGroups<Dense>, Dense>();
  } else {
    return std::conditional_t<is_2_4, SparseCores<Target, Kind>, DenseCores<Target, Kind>>();
  }
}

template <Chip Target, Operands Kind, lacuna_route Route>
using Matrix = decltype(matrix_traits<Target, Kind, Route>());

}  // namespace lacuna::arch
