// What expanding a compact matrix costs, in clocks. AMD's are counts of the compiled code.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::costs {

inline constexpr ByVendor expand_start{3040, 5000};  // of each panel
// Of a unit, for each 8 columns of a row.
inline constexpr ByVendor expand_2_4{2.06, 2};
inline constexpr ByVendor expand_bitmap{2.63, 3.5};

}  // namespace lacuna::costs
