// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::hopper {

inline constexpr Overheads hopper_loop{1510, 155, 0.902, 0.9, 1.58, 0.417, 792, 315, 896};
inline constexpr Overheads dense_hopper_loop{1610, 126, 1.05, 1.12, 1.14, 0.176, 582, 364, 703};  // and blocked-ELL
inline constexpr double register_box = 375;  // 64 x 64 of the register epilogue
inline constexpr double smooth_cost = 3.06;  // of an epilogue with an exponential, over one without
inline constexpr double ragged_cost = 2.75;  // of storing by elements
inline constexpr double cluster_start = 138;
inline constexpr double cluster_stage = 36.9;
inline constexpr double multicast_share = 0.4;  // of its bytes, for a box that two blocks share
inline constexpr double cut_line_bytes = 8710;  // and this over its elements, if it ends early in TMA's box
inline constexpr double promotion_cost = 1.13;  // of FP8, whose accumulators move to f32 after every stage
inline constexpr double team_overlap = 0.623;   // the share of an epilogue that the other team hides

}  // namespace lacuna::hopper
