// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::async {

inline constexpr Overheads async_loop{1360, 173, 98.3, 3.9, 1.75, 0.637, 3070, 537, 618};
inline constexpr Overheads dense_async_loop{2550, 52.6, 12.1, 7.23, 1.62, 0.456, 350, 212, 1810};

}  // namespace lacuna::async
