// The constants that the families with tiles share on NVIDIA's chips, in clocks. tools/cost_model/fit.py fits all
// families' constants together, to rank the candidates rightly, so none of them is a measurement by itself.
#pragma once

namespace lacuna::costs {

inline constexpr double cache_latency = 1300;
inline constexpr double memory_latency = 1220;
inline constexpr double split_k_reduction = 1570;  // the fence, the counter and the first read of the partial sums
inline constexpr double split_read = 69.8;         // each further one, for each run of a thread
inline constexpr double odd_line_bytes = 123;      // what a line of B costs more if it begins inside a cache line
inline constexpr double block_overlap = 0.136;     // the share of an epilogue that another block hides
inline constexpr double stores_per_clock = 33.4;   // bytes, from one unit
inline constexpr double odd_store_cost = 2.08;     // of lines that begin inside a cache line
inline constexpr double all_cache_share = 0.941;   // of the units' paths that L2 can feed at once
inline constexpr double write_rate = 2.68;  // over the memory's peak, since the cache takes what a small product writes
inline constexpr double first_fill_share = 0.838;     // of the first stages' reads, that come before any multiplying
inline constexpr double exposed_write_share = 0.999;  // of the writes, that nothing hides
inline constexpr double realign_start = 1910;
inline constexpr double realign_per_clock = 4.13;  // bytes, by one unit

}  // namespace lacuna::costs
