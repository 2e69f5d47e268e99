// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::hopper {

inline constexpr Overheads hopper_loop{2530, 288, 0.94, 0.916, 1.8, 0.655, 2010, 324, 631};
inline constexpr Overheads dense_hopper_loop{3080, 121, 1.05, 1, 2.43, 0.189, 762, 351, 508};  // and blocked-ELL
inline constexpr Overheads coded_hopper_loop{2390, 84.8, 0.9, 0.58, 1.33, 0.375, 1490, 547, 704};
inline constexpr double decoding_nibbles = 160;  // of a part, beyond what the multiplications hide
inline constexpr double decoding_bytes = 145;
inline constexpr double coded_warpgroup = 46;  // its bookkeeping for each stage
inline constexpr double coded_latency = 6.3;   // times that, for a stage of a warpgroup alone
inline constexpr double register_box = 625;    // 64 x 64 of the register epilogue
inline constexpr double smooth_cost = 2.26;    // of an epilogue with an exponential, over one without
inline constexpr double ragged_cost = 1.52;    // of storing by elements
inline constexpr double cluster_start = 136;
inline constexpr double cluster_stage = 30.9;
inline constexpr double multicast_share = 0.333;  // of its bytes, for a box that two blocks share
inline constexpr double cut_line_bytes = 9740;    // and this over its elements, if it ends early in TMA's box
inline constexpr double promotion_cost = 1.16;    // of FP8, whose accumulators move to f32 after every stage
inline constexpr double team_overlap = 0.646;     // the share of an epilogue that the other team hides

}  // namespace lacuna::hopper
