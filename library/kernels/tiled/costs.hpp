// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::tiled {

inline constexpr Overheads tiled_loop{3860, 276, 26.6, 1.85, 1.55, 1.52, 705, 383, 601};
inline constexpr Overheads slots_loop{3080, 900, 35.7, 1.73, 2.17, 1.12, 2960, 815, 457};  // for blocked-ELL
inline constexpr Overheads full_precision_loop{703, 37.2, 271, 1.1, 1.46, 1.63, 873, 1040, 708};
inline constexpr double vector_unit_cost = 2.8;  // of multiplying in full precision without matrix cores
inline constexpr double narrow_cost = 3.96;      // of gathering a chunk by elements, where wide loads need alignment
inline constexpr double widening_cost = 3.24;

}  // namespace lacuna::tiled
