// Operands of the 2:4 matrix instructions that come straight from global memory.
//
// A run is 16 bytes of a row's values, and a column of B has two chunks beside it. A slice of K is four runs, or on
// NVIDIA also eight. arch::Slicing<chip, operands, runs> says what a lane loads of one:
//   steps                              of arch::Matrix, in a slice
//   line_of                            the lane's column of B, and its first row of A
//   rows, row_offset                   its rows of A
//   runs, first_run, run_offset        its runs in each of those
//   position_loads, position_runs      it loads positions with so many of its runs, each time those of so many runs,
//   first_position_run                 from this one on
//   chunks, first_chunk, chunk_offset  its chunks of a B that runs along K
//   first_word, word_offset            where each word of a step's B lies, for a B that is gathered by elements
//   a_operands, b_operands, multiply   turn the loads into all steps' operands, and use them; for the whole wave
//   neighbours                         so many of a lane's accumulators lie side by side in a row of D
// An offset is the same in all lanes, and so becomes part of the instruction. load_or_zero is the load.
#pragma once

#ifdef LACUNA_BACKEND_NVIDIA
#include "arch/nvidia/slices.hpp"
#else
#include "arch/amd/slices.hpp"
#endif
