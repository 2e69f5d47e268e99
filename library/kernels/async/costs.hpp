// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::async {

inline constexpr Overheads async_loop{1500, 169, 46.1, 3.58, 1.67, 0.704, 2890, 531, 685};
inline constexpr Overheads dense_async_loop{2270, 52.6, 12.1, 9.05, 1.59, 0.455, 344, 210, 1960};

}  // namespace lacuna::async
