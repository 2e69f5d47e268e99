// The constants that the families with tiles share in the cost model, in clocks. tools/cost_model/fit.py fits all
// families' constants together, to rank the candidates rightly, so none of them is a measurement by itself. AMD's
// kernels borrow those of their source on NVIDIA.
#pragma once

namespace lacuna::costs {

inline constexpr double cache_latency = 1060;
inline constexpr double memory_latency = 1560;
inline constexpr double split_k_reduction = 801;    // the fence, the counter and the first read of the partial sums
inline constexpr double split_read = 85;            // each further one, for each run of a thread
inline constexpr double late_start = 1610;          // of a block that finds no room beside the previous kernel's
inline constexpr double shared_late_start = 0.919;  // of that, where several blocks share a unit
inline constexpr double short_line_bytes = 50.6;    // what each line of a tile costs beyond its own bytes
inline constexpr double odd_line_bytes = 112;       // and more, if it begins inside a cache line
inline constexpr double a_line_bytes = 135;         // in place of both, for a dense A that runs along M
inline constexpr double crowding = 0.222;           // blocks placed early may share a unit while others idle
inline constexpr double tail_imbalance = 0.378;   // how much it counts that a unit's blocks may all have the most tiles
inline constexpr double idle_help = 0.114;        // the share of a round's idle units that the others gain in speed
inline constexpr double uneven_share = 0.159;     // of the fullest unit's extra reads, for which the memory idles
inline constexpr double serial_share = 0.193;     // of a block's own delays, that no other work hides
inline constexpr double block_overlap = 0.237;    // the share of an epilogue that another block hides
inline constexpr double stores_per_clock = 35;    // bytes, from one unit
inline constexpr double odd_store_cost = 2.53;    // of lines that begin inside a cache line
inline constexpr double all_cache_share = 0.973;  // of the units' paths that L2 can feed at once
inline constexpr double write_rate = 1.94;  // over the memory's peak, since the cache takes what a small product writes
inline constexpr double read_piece_bytes = 22.7;  // what each piece of a line costs beyond its own bytes
inline constexpr double write_piece_bytes = 134;
inline constexpr double mixed_traffic = 0.179;   // of the lesser of reads and writes, lost to turning between them
inline constexpr double prefetch_share = 0.739;  // of what is prefetched, that no longer waits for memory
inline constexpr double realign_start = 2930;
inline constexpr double realign_per_clock = 7.88;  // bytes, by one unit

}  // namespace lacuna::costs
