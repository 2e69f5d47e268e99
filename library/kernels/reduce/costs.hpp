// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. AMD's follow from
// the latencies and bandwidths that `rows` goes by.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::reduce {

inline constexpr ByVendor reduce_start{2010, 3900};
inline constexpr ByVendor reduce_band{7610, 2700};  // a block's way to its first entry, and from its last
inline constexpr ByVendor reduce_run{672, 1100};    // the wait for a run's rows of B, and its part of the indices'
inline constexpr ByVendor reduce_fetch{1.55, 2.6};  // over the peak of the path from L2
inline constexpr ByVendor stretches_start{7390, 3900};
inline constexpr ByVendor stretch_search{2620, 2500};
inline constexpr ByVendor stretch_merge{423, 500};  // for each stretch of a row

// Guesses for a pattern that nobody has looked at: that one row holds all entries, and that it is a graph whose degrees
// follow a power law, with a longest row of so many times the root of its entries.
inline constexpr double one_row_risk = 1.0 / 200;
inline constexpr double power_law_risk = 1.0 / 4;
inline constexpr double power_law_hub = 8;

}  // namespace lacuna::reduce
