// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

namespace lacuna::burst {

inline constexpr double burst_start = 3710;       // the launch, the first wait for memory, and the last store
inline constexpr double unit_start = 2.52;        // for each unit that has a block
inline constexpr double second_warpgroup = 632;   // of a block that has one
inline constexpr double burst_round = 2380;       // of each further round of blocks
inline constexpr double unit_bytes = 102;         // that a unit receives in a clock
inline constexpr double cache_bytes = 57.4;       // and that L2 sends to each, if all ask
inline constexpr double neighbours_share = 0.59;  // of B's lines, that L2 has to send
inline constexpr double split_traffic = 1.47;     // over that, if the neighbours are splits
inline constexpr double read_factor = 1.09;       // over the memory's peak
inline constexpr double half_line_read = 1.71;    // of a B whose cache lines two blocks share
inline constexpr double write_factor = 0.628;
inline constexpr double crosswise_line = 30.4;    // bytes that a line costs more if it runs across K
inline constexpr double odd_line = 41.1;          // or begins inside a cache line
inline constexpr double first_lap_share = 0.231;  // of a lap's loads, that come before its first stage is full
inline constexpr double refill = 2800;            // from giving a stage back until it is full
inline constexpr double refill_stages = 0.321;    // and the stages that are multiplied before it is given back
inline constexpr double stage_issue = 224;        // of a warpgroup alone
inline constexpr double matrix_factor = 1.4;      // over the instruction's own time
inline constexpr double promotion = 7.32;         // of FP8, for each column
inline constexpr double last_stage = 0.796;       // over another
inline constexpr double exchange = 301;           // of the splits' sums
inline constexpr double exchange_turn = 3.26;     // for each split and column
inline constexpr double exchange_sum = 0.0639;    // for each sum of a tile
inline constexpr double late_exchange = 472;      // if they have to wait for the memory of the stages
inline constexpr double general_sum = 50;         // for each of a thread's, in the shared epilogue
inline constexpr double smooth_sum = 15.9;        // likewise, for an exponential
inline constexpr double stored_bytes = 44.9;      // by a unit in a clock
inline constexpr double cut_row = 19.8;           // bytes that a tile's row costs more if it ends inside a sector
inline constexpr double ragged_store = 5.76;      // of storing by elements

}  // namespace lacuna::burst
