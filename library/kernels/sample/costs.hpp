// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. AMD's follow
// from the latencies and bandwidths that `rows` and `tiled` go by.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::sample {

inline constexpr ByVendor sample_start{8580, 3900};
inline constexpr ByVendor sample_turn{1040, 1800};      // a block's way from a share's indices to its first load of B
inline constexpr ByVendor sample_step{670, 900};        // the wait for a lane's loads in flight
inline constexpr ByVendor sample_fetch{3.77, 2.6};      // over the peak of the path from L2
inline constexpr ByVendor sample_stage{894, 1100};      // of a tile that has its unit to itself
inline constexpr ByVendor sample_multiply{2, 1.5};      // over the peak of the matrix cores
inline constexpr ByVendor sample_by_elements{6, 6};     // a stage that is copied so, over one in chunks
inline constexpr ByVendor sample_epilogue{4550, 6000};  // of a tile

}  // namespace lacuna::sample
