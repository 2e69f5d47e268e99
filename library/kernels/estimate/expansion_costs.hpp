// What expanding a compact matrix costs, in clocks. These are counts of the compiled code, and are not fitted yet.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::costs {

inline constexpr ByVendor expand_start{4000, 5000};  // of each panel
// Of a unit, for each 8 columns of a row.
inline constexpr ByVendor expand_2_4{1.4, 2};
inline constexpr ByVendor expand_bitmap{2.4, 3.5};

}  // namespace lacuna::costs
