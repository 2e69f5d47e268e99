// This family's constants in the cost model, in clocks. AMD's follow from MI300X's published latencies and bandwidths.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::parcels {

inline constexpr ByVendor parcels_start{4340, 3900};
inline constexpr ByVendor parcels_bundle{530, 1800};    // a block's way to its first entry
inline constexpr ByVendor parcels_wait{1330, 900};      // for a lane's loads in flight
inline constexpr ByVendor parcels_step{0.96, 1.5};      // of a unit, for each step of a parcel
inline constexpr ByVendor parcels_piece{2.67, 2};       // and for each piece of that
inline constexpr ByVendor parcels_traffic{1.56, 1.32};  // over the memory's peak
inline constexpr ByVendor parcels_missed{0.56, 0.4};    // of what misses the cache if the columns are random
inline constexpr ByVendor parcels_widening{1.6, 1.6};   // a piece of 16-bit columns, over one of f32

}  // namespace lacuna::parcels
