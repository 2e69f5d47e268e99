// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::hopper {

inline constexpr Overheads hopper_loop{3480, 270, 0.938, 1.46, 0.995, 0.377, 1470, 2580, 317};
inline constexpr Overheads dense_hopper_loop{4650, 121, 1.05, 1, 1.35, 0.178, 323, 357, 660};  // and blocked-ELL
inline constexpr Overheads coded_hopper_loop{2640, 83.3, 0.9, 0.578, 1.27, 0.375, 1730, 559, 562};
inline constexpr double decoding_nibbles = 161;  // of a part, beyond what the multiplications hide
inline constexpr double decoding_bytes = 130;
inline constexpr double coded_warpgroup = 46.6;  // its bookkeeping for each stage
inline constexpr double coded_latency = 5.56;    // times that, for a stage of a warpgroup alone
inline constexpr double register_box = 294;      // 64 x 64 of the register epilogue
inline constexpr double smooth_cost = 3.6;       // of an epilogue with an exponential, over one without
inline constexpr double ragged_cost = 1.16;      // of storing by elements
inline constexpr double positions_queue = 12.6;  // for each block that asks L2 for the same positions at once
inline constexpr double cluster_start = 644;
inline constexpr double cluster_stage = 66.7;
inline constexpr double multicast_share = 0.467;  // of its bytes, for a box that two blocks share
inline constexpr double cut_line_bytes = 3440;    // and this over its elements, if it ends early in TMA's box
inline constexpr double promotion_cost = 1.51;    // of FP8, whose accumulators move to f32 after every stage
inline constexpr double team_overlap = 0.535;     // the share of an epilogue that the other team hides

}  // namespace lacuna::hopper
