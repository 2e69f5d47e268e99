// The constants that the families with tiles share on NVIDIA's chips, in clocks. tools/cost_model/fit.py fits all
// families' constants together, to rank the candidates rightly, so none of them is a measurement by itself.
#pragma once

namespace lacuna::costs {

inline constexpr double cache_latency = 1830;
inline constexpr double memory_latency = 1820;
inline constexpr double split_k_reduction = 1970;  // the fence, the counter and the first read of the partial sums
inline constexpr double split_read = 84.5;         // each further one, for each run of a thread
inline constexpr double odd_line_bytes = 133;     // what a line of B costs more if it begins inside a cache line
inline constexpr double block_overlap = 0.147;     // the share of an epilogue that another block hides
inline constexpr double stores_per_clock = 21.2;   // bytes, from one unit
inline constexpr double odd_store_cost = 1.77;     // of lines that begin inside a cache line
inline constexpr double all_cache_share = 0.999;   // of the units' paths that L2 can feed at once
inline constexpr double write_rate = 2.8;  // over the memory's peak, since the cache takes what a small product writes
inline constexpr double realign_start = 2190;
inline constexpr double realign_per_clock = 8.52;  // bytes, by one unit

}  // namespace lacuna::costs
