// AMD's side of arch/matrix.hpp.
#pragma once

#include <type_traits>

#include "arch/amd/full_precision.hpp"
#include "arch/amd/gfx1100.hpp"
#include "arch/amd/gfx12.hpp"
#include "arch/amd/gfx90a.hpp"
#include "arch/amd/gfx942.hpp"
#include "arch/amd/gfx950.hpp"

namespace lacuna::arch {

template <Chip Target, Operands Kind, lacuna_route Route>
constexpr auto matrix_traits() {
  constexpr bool is_2_4 = Route == LACUNA_ROUTE_2_4;
  if constexpr (is_full_precision(Kind)) {
    using Dense = std::conditional_t<facts_of(Target).has_full_precision_cores, FullPrecisionCores<Kind>,
                                     VectorUnit<Kind, facts_of(Target).lanes>>;
    return std::conditional_t<is_2_4, SpreadingGroups<Dense>, Dense>();
  } else if constexpr (facts_of(Target).cores == MatrixCores::none) {
    return NarrowVectorUnit<Kind, facts_of(Target).lanes, is_2_4>();
  } else {
    return std::conditional_t<is_2_4, SparseCores<Target, Kind>, DenseCores<Target, Kind>>();
  }
}

template <Chip Target, Operands Kind, lacuna_route Route>
using Matrix = decltype(matrix_traits<Target, Kind, Route>());

}  // namespace lacuna::arch
