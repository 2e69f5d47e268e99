// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

namespace lacuna::burst {

inline constexpr double burst_start = 3480;  // the launch, the first wait for memory, and the last store
inline constexpr double unit_start = 1.51;   // for each unit that has a block
inline constexpr double second_warpgroup = 300;
inline constexpr double burst_round = 2740;        // of each further round of blocks
inline constexpr double unit_bytes = 116;          // that a unit receives in a clock
inline constexpr double cache_bytes = 39.9;        // and that L2 sends to each, if all ask
inline constexpr double neighbours_share = 0.431;  // of B's lines, that L2 has to send
inline constexpr double split_traffic = 1.6;
inline constexpr double read_factor = 0.777;  // over the memory's peak
inline constexpr double write_factor = 0.483;
inline constexpr double crosswise_line = 49.2;    // bytes that a line costs more if it runs across K
inline constexpr double odd_line = 41.8;          // or begins inside a cache line
inline constexpr double first_lap_share = 0.348;  // of a lap's loads, that come before its first stage is full
inline constexpr double refill = 2480;            // from giving a stage back until it is full
inline constexpr double refill_stages = 0.457;    // and the stages that are multiplied before it is given back
inline constexpr double stage_issue = 200;        // of a warpgroup alone
inline constexpr double matrix_factor = 1.56;     // over the instruction's own time
inline constexpr double promotion = 6.58;         // of FP8, for each column
inline constexpr double last_stage = 1.07;        // over another
inline constexpr double exchange = 255;           // of the splits' sums
inline constexpr double exchange_turn = 3.2;      // for each split and column
inline constexpr double exchange_sum = 0.126;
inline constexpr double late_exchange = 450;  // if they have to wait for the memory of the stages
inline constexpr double general_sum = 50;     // for each of a thread's, in the shared epilogue
inline constexpr double smooth_sum = 15;
inline constexpr double stored_bytes = 32.4;  // by a unit in a clock
inline constexpr double cut_row = 44.6;       // bytes that a tile's row costs more if it ends inside a sector
inline constexpr double ragged_store = 4.01;  // of storing by elements

}  // namespace lacuna::burst
