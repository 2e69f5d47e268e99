// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::paced {

inline constexpr Overheads paced_loop{2500, 100, 4, 1.1, 1.1, 1.1, 800, 0, 700};
inline constexpr double common_run = 140;  // for each 8 elements of a thread, in the common epilogue

}  // namespace lacuna::paced
