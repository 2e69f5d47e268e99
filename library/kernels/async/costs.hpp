// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::async {

inline constexpr Overheads async_loop{1300, 167, 96.7, 4.33, 1.59, 0.645, 2990, 533, 689};
inline constexpr Overheads dense_async_loop{2490, 52.6, 12.1, 6.65, 1.59, 0.456, 352, 213, 1850};

}  // namespace lacuna::async
