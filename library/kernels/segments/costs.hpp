// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. None is fitted
// yet: they are counts of the compiled code, and the latencies of the other families.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::segments {

inline constexpr ByVendor segments_start{4500, 5500};
inline constexpr ByVendor segment_wait{2400, 2400};  // for the pattern, and then for the values
inline constexpr ByVendor segments_traffic{2, 2};    // over the memory's peak, with so few bytes in flight
// Of a unit, for each segment of a row, and for each column of B beside it.
inline constexpr ByVendor segment_work{70, 110};
inline constexpr ByVendor segment_column{25, 50};

}  // namespace lacuna::segments
