// The constants that the families with tiles share on NVIDIA's chips, in clocks. tools/cost_model/fit.py fits all
// families' constants together, to rank the candidates rightly, so none of them is a measurement by itself.
#pragma once

namespace lacuna::costs {

inline constexpr double cache_latency = 1280;
inline constexpr double memory_latency = 1210;
inline constexpr double split_k_reduction = 1650;  // the fence, the counter and the first read of the partial sums
inline constexpr double split_read = 68.3;         // each further one, for each run of a thread
inline constexpr double odd_line_bytes = 105;      // what a line of B costs more if it begins inside a cache line
inline constexpr double block_overlap = 0.134;     // the share of an epilogue that another block hides
inline constexpr double stores_per_clock = 36;     // bytes, from one unit
inline constexpr double odd_store_cost = 1.43;     // of lines that begin inside a cache line
inline constexpr double all_cache_share = 0.999;   // of the units' paths that L2 can feed at once
inline constexpr double write_rate = 3.11;  // over the memory's peak, since the cache takes what a small product writes
inline constexpr double first_fill_share = 0.716;     // of the first stages' reads, that come before any multiplying
inline constexpr double exposed_write_share = 0.999;  // of the writes, that nothing hides
inline constexpr double realign_start = 1890;
inline constexpr double realign_per_clock = 3.93;  // bytes, by one unit

}  // namespace lacuna::costs
