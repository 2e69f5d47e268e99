// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. AMD's follow
// from MI300X's published latencies and bandwidths, until a card's times are fitted.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::vector {

inline constexpr ByVendor vector_start{2800, 3920};
inline constexpr ByVendor vector_round{338, 340};       // of each round of blocks
inline constexpr ByVendor vector_cache_step{436, 288};  // the wait for a thread's loads in flight
inline constexpr ByVendor vector_memory_step{2390, 900};
inline constexpr ByVendor vector_reduction{3720, 3600};
inline constexpr ByVendor vector_fetch{2.74, 2.63};    // over the peak of the path from L2
inline constexpr ByVendor vector_traffic{1.17, 1.32};  // over the memory's peak
inline constexpr ByVendor strided_bytes{75.1, 64};     // what an element costs that is loaded alone

}  // namespace lacuna::vector
