// The constants that the families with tiles share on NVIDIA's chips, in clocks. tools/cost_model/fit.py fits all
// families' constants together, to rank the candidates rightly, so none of them is a measurement by itself.
#pragma once

namespace lacuna::costs {

inline constexpr double cache_latency = 1240;
inline constexpr double memory_latency = 1430;
inline constexpr double split_k_reduction = 1850;  // the fence, the counter and the first read of the partial sums
inline constexpr double split_read = 119;          // each further one, for each run of a thread
inline constexpr double late_start = 1090;         // of a block that finds no room beside the previous kernel's
inline constexpr double shared_late_start = 1.59;  // of that, where several blocks share a unit
inline constexpr double odd_line_bytes = 90.6;     // what a line of B costs more if it begins inside a cache line
inline constexpr double crowding = 0.46;           // blocks placed early may share a unit while others idle
inline constexpr double block_overlap = 0.145;     // the share of an epilogue that another block hides
inline constexpr double stores_per_clock = 44.7;   // bytes, from one unit
inline constexpr double odd_store_cost = 2.01;     // of lines that begin inside a cache line
inline constexpr double all_cache_share = 0.752;   // of the units' paths that L2 can feed at once
inline constexpr double write_rate = 1.94;  // over the memory's peak, since the cache takes what a small product writes
inline constexpr double realign_start = 1760;
inline constexpr double realign_per_clock = 11.1;  // bytes, by one unit

}  // namespace lacuna::costs
