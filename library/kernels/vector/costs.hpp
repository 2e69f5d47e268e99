// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. AMD's follow
// from MI300X's published latencies and bandwidths, until a card's times are fitted.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::vector {

inline constexpr ByVendor vector_start{3210, 3920};
inline constexpr ByVendor vector_round{385, 340};       // of each round of blocks
inline constexpr ByVendor vector_cache_step{414, 288};  // the wait for a thread's loads in flight
inline constexpr ByVendor vector_memory_step{2550, 900};
inline constexpr ByVendor vector_reduction{4170, 3600};
inline constexpr ByVendor vector_fetch{2.75, 2.63};    // over the peak of the path from L2
inline constexpr ByVendor vector_traffic{1.09, 1.32};  // over the memory's peak
inline constexpr ByVendor strided_bytes{82.5, 64};     // what an element costs that is loaded alone

}  // namespace lacuna::vector
