// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers. AMD's follow
// from MI300X's published latencies and bandwidths, until a card's times are fitted.
#pragma once

#include "kernels/estimate/by_vendor.hpp"

namespace lacuna::rows {

inline constexpr ByVendor rows_start{4570, 3920};
inline constexpr ByVendor rows_band{2750, 2700};          // a block's way to its first entry, and from its last
inline constexpr ByVendor rows_run{1480, 900};            // the wait for a run's rows of B
inline constexpr ByVendor rows_traffic{2.22, 1.32};       // over the memory's peak
inline constexpr ByVendor rows_missed{0.396, 0.4};        // of what misses the cache if the columns are random
inline constexpr ByVendor gather_share{0.755, 0.38};      // of the path from L2; the unit's own cache helps
inline constexpr ByVendor gather_instructions{14.3, 15};  // for each entry, beside its terms
inline constexpr ByVendor converted_term{23.1, 1.5};      // instructions
inline constexpr ByVendor helped_band{8460, 8100};        // the helpers' search, passes and reduction
inline constexpr ByVendor helper_start{610, 600};
inline constexpr ByVendor helper_search{5910, 4500};
inline constexpr ByVendor copy_start{873, 3920};
inline constexpr ByVendor copy_traffic{0.642, 1.5};  // over the memory's peak
inline constexpr double skew_risk = 1.0 / 24;        // a guess: that one band holds all entries, if nobody has looked

}  // namespace lacuna::rows
