// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::async {

inline constexpr Overheads async_loop{1540, 188, 104, 3.92, 1.51, 0.635, 3090, 539, 576};
inline constexpr Overheads dense_async_loop{2630, 52.6, 12.1, 7.9, 1.68, 0.456, 349, 212, 1930};

}  // namespace lacuna::async
