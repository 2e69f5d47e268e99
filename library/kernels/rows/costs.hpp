// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

namespace lacuna::rows {

inline constexpr double rows_start = 4230;
inline constexpr double rows_band = 3050;            // a block's way to its first entry, and from its last
inline constexpr double rows_run = 1430;             // the wait for a run's rows of B
inline constexpr double rows_traffic = 2.14;         // over the memory's peak
inline constexpr double rows_missed = 0.396;         // of what misses the cache if the columns are random
inline constexpr double gather_share = 0.729;        // of the path from L2; the unit's own cache helps
inline constexpr double gather_instructions = 14.2;  // for each entry, beside its terms
inline constexpr double converted_term = 20.8;       // instructions
inline constexpr double helped_band = 8280;          // the helpers' search, passes and reduction
inline constexpr double helper_start = 612;
inline constexpr double helper_search = 5110;
inline constexpr double skew_risk = 1.0 / 200;  // a guess: that one band holds all entries, if nobody has looked

}  // namespace lacuna::rows
