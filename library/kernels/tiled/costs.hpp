// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/amd_model.hpp"
#include "kernels/estimate/loop_model.hpp"

namespace lacuna::tiled {

inline constexpr Overheads tiled_loop{2530, 258, 26.1, 5.61, 2.05, 1.57, 903, 2190, 577};
inline constexpr Overheads slots_loop{2670, 1680, 38.4, 1.73, 2.97, 1.12, 3520, 784, 501};  // for blocked-ELL
inline constexpr Overheads full_precision_loop{923, 36.6, 207, 0.863, 4.17, 1.7, 1180, 1600, 966};
inline constexpr double vector_unit_cost = 2.44;  // of multiplying in full precision without matrix cores
inline constexpr double narrow_cost = 7.29;       // of gathering a chunk by elements, where wide loads need alignment
inline constexpr double widening_cost = 12.1;

inline constexpr AmdOverheads amd_loop{175, 0.5, 160};
inline constexpr AmdOverheads amd_slots_loop{400, 0.5, 160};
inline constexpr double amd_expansion_columns = 20;  // that a wave multiplies in the time that it expands a 2:4 A
inline constexpr double amd_vector_unit_cost = 2;
inline constexpr double amd_widening_cost = 8;

}  // namespace lacuna::tiled
