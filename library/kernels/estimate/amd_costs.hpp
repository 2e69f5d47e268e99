// What AMD's chips cost any loop over tiles, in clocks at the peak frequency. None of this was measured on Lacuna's
// kernels: tools/cost_model/fit.py replaces it with what a card's archive shows.
#pragma once

namespace lacuna::amd_costs {

// Published for MI300X.
inline constexpr double memory_latency = 900;
inline constexpr double memory_share = 0.76;  // of the peak, that reads reach
inline constexpr double cache_share = 0.38;   // of the units' paths, that L2 can feed at once
// Of the peak frequency, what the power limit leaves while dense matrix instructions run without a pause.
inline constexpr double gfx942_clock_share = 0.52;

// Guessed.
inline constexpr double other_clock_share = 0.9;
inline constexpr double split_k_reduction = 3600;  // four trips to memory: the stores, the release, the count, a read
inline constexpr double split_read = 300;          // of each split, for each run of a thread; a few are in flight

// Fitted to the published times of hipSPARSELt.
inline constexpr double start = 3920;         // from the launch to the first load
inline constexpr double write_share = 0.532;  // of the memory's peak
inline constexpr double gfx950_clock_share = 0.854;
inline constexpr double sparse_clock_share =
    0.684;  // of the above, since a sparse instruction reads twice as much of B

}  // namespace lacuna::amd_costs
