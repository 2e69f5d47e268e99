// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::async {

inline constexpr Overheads async_loop{1090, 138, 32.2, 2.29, 0.891, 0.749, 1370, 463, 909};
inline constexpr Overheads dense_async_loop{1140, 52.6, 12.1, 14.9, 1.24, 0.453, 311, 197, 1140};

}  // namespace lacuna::async
