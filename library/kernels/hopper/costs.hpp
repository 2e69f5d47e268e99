// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::hopper {

inline constexpr Overheads hopper_loop{2410, 264, 0.922, 0.861, 1.8, 0.641, 1800, 328, 744};
inline constexpr Overheads dense_hopper_loop{2910, 122, 1.05, 0.947, 2.32, 0.185, 722, 361, 567};  // and blocked-ELL
inline constexpr double register_box = 618;  // 64 x 64 of the register epilogue
inline constexpr double smooth_cost = 2.51;  // of an epilogue with an exponential, over one without
inline constexpr double ragged_cost = 1.82;  // of storing by elements
inline constexpr double cluster_start = 135;
inline constexpr double cluster_stage = 32.5;
inline constexpr double multicast_share = 0.35;  // of its bytes, for a box that two blocks share
inline constexpr double cut_line_bytes = 9990;   // and this over its elements, if it ends early in TMA's box
inline constexpr double promotion_cost = 1.17;   // of FP8, whose accumulators move to f32 after every stage
inline constexpr double team_overlap = 0.638;    // the share of an epilogue that the other team hides

}  // namespace lacuna::hopper
