// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

namespace lacuna::burst {

inline constexpr double burst_start = 2880;  // the launch, the first wait for memory, and the last store
inline constexpr double block_start = 642;   // for each warpgroup on a unit
inline constexpr double burst_round = 1440;  // of each further round of blocks
inline constexpr double unit_bytes = 86;     // that a unit receives in a clock
inline constexpr double cache_bytes = 54.7;  // and that L2 sends to each, if all ask
inline constexpr double read_factor = 0.72;  // over the memory's peak
inline constexpr double write_factor = 1.62;
inline constexpr double crosswise_line = 23.3;    // bytes that a line costs more if it runs across K
inline constexpr double odd_line = 38.6;          // or begins inside a cache line
inline constexpr double zero_fill = 0.934;        // what a byte past an edge costs more
inline constexpr double first_lap_share = 0.365;  // of a lap's loads, that come before its first stage is full
inline constexpr double refill = 1410;            // from giving a stage back until it is full
inline constexpr double refill_stages = 1.54;     // and the stages that are multiplied before it is given back
inline constexpr double stage_issue = 210;        // of a warpgroup alone
inline constexpr double matrix_factor =
    1.4;  // over the rate of the matrix cores, or of the shared memory that feeds them
inline constexpr double dense_instruction = 3.19;
inline constexpr double promotion = 3.34;  // of FP8, for each column
inline constexpr double promotion_wait = 150;
inline constexpr double last_stage = 1.88;     // over another
inline constexpr double exchange = 571;        // of the splits' sums
inline constexpr double exchange_turn = 1.83;  // for each split and column
inline constexpr double exchange_sum = 0.144;
inline constexpr double register_sum = 4.11;  // for each of a thread's
inline constexpr double general_sum = 50;
inline constexpr double smooth_sum = 16;
inline constexpr double stored_bytes = 46.8;  // by a unit in a clock
inline constexpr double odd_store = 1.01;     // of lines that begin inside a cache line
inline constexpr double ragged_store = 4;     // of those that are not even aligned

}  // namespace lacuna::burst
