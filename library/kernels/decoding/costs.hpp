// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. AMD's are counts
// of the compiled code, and the latencies of the streaming kernels.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::decoding {

inline constexpr ByVendor decoding_start{6630, 5500};      // the launch, the first wait for memory, and the epilogue
inline constexpr ByVendor decoding_wait{3690, 900};        // each further wait for a wave's stages
inline constexpr ByVendor decoding_traffic{1.16, 1.32};    // over the memory's peak
inline constexpr ByVendor decoding_reduction{4150, 3600};  // of a split K
inline constexpr ByVendor decoding_split_sum{0.137, 0.3};  // for each sum and each split
inline constexpr ByVendor decoding_copy{3500, 5000};       // of B into the workspace
inline constexpr ByVendor decoding_alone{8.69, 4};         // a wave's own time, over its share of a busy unit's
inline constexpr ByVendor decoding_b_rows{0.251, 0.25};    // staging a column of B counts as so many rows of A

// Of a unit, for each 1,024 elements of A.
inline constexpr ByVendor decode_plain{30.5, 6};
inline constexpr ByVendor decode_nibbles{47.8, 50};
inline constexpr ByVendor decode_bytes{48.5, 55};
inline constexpr ByVendor spread_2_4{80, 80};  // for a dense instruction
inline constexpr ByVendor spread_halves{94.5, 85};
inline constexpr ByVendor spread_bytes{90.8, 185};
inline constexpr ByVendor spread_stored{39.1, 8};      // for each byte of values that an element has on average
inline constexpr ByVendor decoding_column{0.32, 0.5};  // for each column of the tile

}  // namespace lacuna::decoding
