// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::async {

inline constexpr Overheads async_loop{1200, 144, 82.7, 4.34, 1.51, 0.65, 3100, 531, 619};
inline constexpr Overheads dense_async_loop{2470, 52.6, 12.1, 5.23, 1.46, 0.46, 363, 217, 1620};

}  // namespace lacuna::async
