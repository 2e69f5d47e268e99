// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::hopper {

inline constexpr Overheads hopper_loop{2050, 285, 0.939, 0.837, 1.45, 0.555, 2400, 348, 674};
inline constexpr Overheads dense_hopper_loop{3400, 121, 1.05, 1, 1.73, 0.188, 782, 351, 513};  // and blocked-ELL
inline constexpr Overheads coded_hopper_loop{2390, 84.8, 0.9, 0.58, 1.33, 0.375, 1490, 547, 704};
inline constexpr double decoding_nibbles = 160;  // of a part, beyond what the multiplications hide
inline constexpr double decoding_bytes = 145;
inline constexpr double coded_warpgroup = 46;  // its bookkeeping for each stage
inline constexpr double coded_latency = 6.3;   // times that, for a stage of a warpgroup alone
inline constexpr double register_box = 764;    // 64 x 64 of the register epilogue
inline constexpr double smooth_cost = 2.08;    // of an epilogue with an exponential, over one without
inline constexpr double ragged_cost = 1.49;    // of storing by elements
inline constexpr double cluster_start = 151;
inline constexpr double cluster_stage = 46.8;
inline constexpr double multicast_share = 0.329;  // of its bytes, for a box that two blocks share
inline constexpr double cut_line_bytes = 8950;    // and this over its elements, if it ends early in TMA's box
inline constexpr double promotion_cost = 1.26;    // of FP8, whose accumulators move to f32 after every stage
inline constexpr double team_overlap = 0.666;     // the share of an epilogue that the other team hides

}  // namespace lacuna::hopper
