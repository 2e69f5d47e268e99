// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. No card has timed
// these kernels yet, so they follow from the latencies and bandwidths that `rows` goes by.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::reduce {

inline constexpr ByVendor reduce_start{4500, 3900};
inline constexpr ByVendor reduce_band{2700, 2700};  // a block's way to its first entry, and from its last
inline constexpr ByVendor reduce_run{900, 1100};    // the wait for a run's rows of B, and its part of the indices'
inline constexpr ByVendor reduce_fetch{1.5, 2.6};   // over the peak of the path from L2
inline constexpr ByVendor stretches_start{3000, 3900};
inline constexpr ByVendor stretch_search{2000, 2500};
inline constexpr ByVendor stretch_merge{400, 500};  // for each stretch of a row

// Guesses for a pattern that nobody has looked at: that one row holds all entries, and that it is a graph whose degrees
// follow a power law, with a longest row of so many times the root of its entries.
inline constexpr double one_row_risk = 1.0 / 200;
inline constexpr double power_law_risk = 1.0 / 4;
inline constexpr double power_law_hub = 8;

}  // namespace lacuna::reduce
