// This family's constants in the cost model, in clocks. tools/cost_model/fit.py rewrites the numbers.
#pragma once

#include "kernels/estimate/amd_model.hpp"

namespace lacuna::stream {

inline constexpr double stream_start = 3760;      // the launch, the first wait for memory, and the last store
inline constexpr double stream_round = 2850;      // of each further round of blocks
inline constexpr double direct_wait = 1790;       // each further wait for a wave's stages
inline constexpr double pooled_wait = 1010;       // and for a block's tile
inline constexpr double a_line = 1.56;            // of L1, for each line that a load of A touches
inline constexpr double b_line = 0.553;           // likewise, for B along K
inline constexpr double b_element = 0.0564;       // for B along N
inline constexpr double direct_product = 0.0244;  // for each sum and each 64 of K, to make and multiply the operands
inline constexpr double pooled_byte = 0.0207;     // that the waves read of the pool
inline constexpr double stream_traffic = 1.6;     // over the memory's peak
inline constexpr double sum_store = 0.184;
inline constexpr double wave_sum = 0.15;    // for each sum and each wave that shares it
inline constexpr double general_run = 253;  // of a thread, where the epilogue is not the common one
inline constexpr double stream_reduction = 1990;
inline constexpr double split_sum = 0.146;  // for each sum and each split
inline constexpr double cut_k = 1500;       // of a last slice with cut pieces
inline constexpr double cut_rows_cost = 3;  // of loading a whole tile as if all its pieces were cut

inline constexpr AmdOverheads amd_direct_loop{20, 0, 60};
inline constexpr AmdOverheads amd_pooled_loop{175, 0.5, 60};
inline constexpr double amd_general_run = 160;       // instructions, where the epilogue is not the common one
inline constexpr double amd_direct_fetch = 2;        // over the peak of the path from L2, as a load takes half lines
inline constexpr double amd_expansion_columns = 20;  // that a wave multiplies in the time that it expands a 2:4 A
inline constexpr double amd_cut_k = 1500;
inline constexpr double amd_cut_rows_cost = 3;

}  // namespace lacuna::stream
