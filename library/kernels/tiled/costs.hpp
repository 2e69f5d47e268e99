// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/amd_model.hpp"
#include "kernels/estimate/loop_model.hpp"

namespace lacuna::tiled {

inline constexpr Overheads tiled_loop{3430, 272, 26.3, 2.27, 2.38, 1.67, 818, 1310, 810};
inline constexpr Overheads slots_loop{2870, 903, 35.7, 1.73, 3.02, 1.12, 2790, 800, 554};  // for blocked-ELL
inline constexpr Overheads full_precision_loop{848, 36.8, 227, 0.819, 4.15, 1.68, 1090, 1490, 950};
inline constexpr double vector_unit_cost = 2.67;  // of multiplying in full precision without matrix cores
inline constexpr double narrow_cost = 5.4;        // of gathering a chunk by elements, where wide loads need alignment
inline constexpr double widening_cost = 7.75;

inline constexpr AmdOverheads amd_loop{175, 0.5, 160};
inline constexpr AmdOverheads amd_slots_loop{400, 0.5, 160};
inline constexpr double amd_expansion_columns = 20;  // that a wave multiplies in the time that it expands a 2:4 A
inline constexpr double amd_vector_unit_cost = 2;
inline constexpr double amd_widening_cost = 8;

}  // namespace lacuna::tiled
