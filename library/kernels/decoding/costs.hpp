// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. None is fitted
// yet: they are counts of the compiled code, and the latencies of the streaming kernels.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::decoding {

inline constexpr ByVendor decoding_start{4800, 5500};      // the launch, the first wait for memory, and the epilogue
inline constexpr ByVendor decoding_wait{1300, 900};        // each further wait for a wave's stages
inline constexpr ByVendor decoding_traffic{1.2, 1.32};     // over the memory's peak
inline constexpr ByVendor decoding_reduction{2340, 3600};  // of a split K
inline constexpr ByVendor decoding_split_sum{0.13, 0.3};   // for each sum and each split
inline constexpr ByVendor decoding_copy{3500, 5000};       // of B into the workspace

// Of a unit, for each 1,024 elements of A.
inline constexpr ByVendor decode_plain{8, 6};
inline constexpr ByVendor decode_nibbles{20, 50};
inline constexpr ByVendor decode_bytes{28, 55};
inline constexpr ByVendor spread_bitmap{80, 80};
inline constexpr ByVendor decoding_column{0.9, 0.5};  // and for each column of the tile

}  // namespace lacuna::decoding
