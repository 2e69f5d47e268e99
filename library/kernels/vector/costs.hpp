// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

namespace lacuna::vector {

inline constexpr double vector_start = 1820;
inline constexpr double vector_round = 284;       // of each round of blocks
inline constexpr double vector_cache_step = 438;  // the wait for a thread's loads in flight
inline constexpr double vector_memory_step = 1830;
inline constexpr double vector_level = 102;  // for each halving of the groups' sums
inline constexpr double vector_reduction = 2830;
inline constexpr double vector_fetch = 2.52;       // over the peak of the path from L2
inline constexpr double vector_traffic = 1.21;     // over the memory's peak
inline constexpr double vector_piece_bytes = 4.6;  // what each piece of a line costs beyond its own bytes
inline constexpr double strided_bytes = 61.5;      // what an element costs that is loaded alone

}  // namespace lacuna::vector
