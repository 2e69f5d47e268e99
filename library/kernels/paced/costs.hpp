// This family's constants in the cost model. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/amd_model.hpp"

namespace lacuna::paced {

inline constexpr AmdOverheads paced_loop{175, 0.1, 40};
inline constexpr double amd_general_run = 160;  // instructions, where the epilogue is not the common one

}  // namespace lacuna::paced
