// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::hopper {

inline constexpr Overheads hopper_loop{3150, 273, 0.938, 1.46, 0.965, 0.378, 1110, 2320, 364};
inline constexpr Overheads dense_hopper_loop{4150, 121, 1.05, 1, 1.27, 0.178, 425, 357, 670};  // and blocked-ELL
inline constexpr Overheads coded_hopper_loop{2390, 84.8, 0.9, 0.58, 1.33, 0.375, 1490, 547, 704};
inline constexpr double decoding_nibbles = 160;  // of a part, beyond what the multiplications hide
inline constexpr double decoding_bytes = 145;
inline constexpr double coded_warpgroup = 46;  // its bookkeeping for each stage
inline constexpr double coded_latency = 6.3;   // times that, for a stage of a warpgroup alone
inline constexpr double register_box = 405;    // 64 x 64 of the register epilogue
inline constexpr double smooth_cost = 2.94;    // of an epilogue with an exponential, over one without
inline constexpr double ragged_cost = 1.16;    // of storing by elements
inline constexpr double positions_queue = 12.3;  // for each block that asks L2 for the same positions at once
inline constexpr double cluster_start = 372;
inline constexpr double cluster_stage = 86.5;
inline constexpr double multicast_share = 0.444;  // of its bytes, for a box that two blocks share
inline constexpr double cut_line_bytes = 3650;    // and this over its elements, if it ends early in TMA's box
inline constexpr double promotion_cost = 1.51;    // of FP8, whose accumulators move to f32 after every stage
inline constexpr double team_overlap = 0.598;     // the share of an epilogue that the other team hides

}  // namespace lacuna::hopper
