// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/loop_model.hpp"

namespace lacuna::hopper {

inline constexpr Overheads hopper_loop{3190, 414, 0.955, 1.67, 1.01, 0.52, 1980, 2000, 313};
inline constexpr Overheads dense_hopper_loop{4150, 117, 1.05, 1, 1.89, 0.178, 343, 353, 553};  // and blocked-ELL
inline constexpr Overheads coded_hopper_loop{2640, 83.3, 0.9, 0.578, 1.27, 0.375, 1730, 559, 562};
inline constexpr double decoding_nibbles = 161;  // of a part, beyond what the multiplications hide
inline constexpr double decoding_bytes = 130;
inline constexpr double coded_warpgroup = 46.6;  // its bookkeeping for each stage
inline constexpr double coded_latency = 5.56;    // times that, for a stage of a warpgroup alone
inline constexpr double register_box = 156;      // 64 x 64 of the register epilogue
inline constexpr double smooth_cost = 8.97;      // of an epilogue with an exponential, over one without
inline constexpr double ragged_cost = 2.67;      // of storing by elements
inline constexpr double positions_queue = 14.1;  // for each block that asks L2 for the same positions at once
inline constexpr double split_run = 187;         // more for each run of a thread, if K is split
inline constexpr double split_traffic = 2.14;    // splits are neighbours, and share no lines of L2
inline constexpr double cluster_start = 818;
inline constexpr double cluster_stage = 63.8;     // more bookkeeping, which a long stage hides
inline constexpr double multicast_share = 0.549;  // of its bytes, for a box that two blocks share
inline constexpr double cut_line_bytes = 3540;    // and this over its elements, if it ends early in TMA's box
inline constexpr double promotion_cost = 1.15;    // of FP8, whose accumulators move to f32 after every stage
inline constexpr double promotion_wait = 47.2;    // for each 64 rows, until their last instruction has ended
inline constexpr double team_overlap = 0.323;     // the share of an epilogue that the other team hides
inline constexpr double smooth_overlap = 0.804;   // and of one with an exponential, which is mostly arithmetic

}  // namespace lacuna::hopper
