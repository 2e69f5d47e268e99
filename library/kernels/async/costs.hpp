// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::async {

inline constexpr Overheads async_loop{1180, 140, 82.8, 4.36, 1.52, 0.659, 3150, 532, 619};
inline constexpr Overheads dense_async_loop{2510, 52.6, 12.1, 5.02, 1.48, 0.462, 367, 219, 1610};

}  // namespace lacuna::async
