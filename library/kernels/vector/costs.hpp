// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

namespace lacuna::vector {

inline constexpr double vector_start = 2800;
inline constexpr double vector_round = 338;       // of each round of blocks
inline constexpr double vector_cache_step = 436;  // the wait for a thread's loads in flight
inline constexpr double vector_memory_step = 2390;
inline constexpr double vector_reduction = 3720;
inline constexpr double vector_fetch = 2.74;    // over the peak of the path from L2
inline constexpr double vector_traffic = 1.17;  // over the memory's peak
inline constexpr double strided_bytes = 75.1;   // what an element costs that is loaded alone

}  // namespace lacuna::vector
