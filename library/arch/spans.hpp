// Operands of the matrix instructions, for a kernel that decodes A in registers and reads B from shared memory.
//
// A lane takes a span of consecutive columns of its rows of A, as that is how compact weights can be loaded, and
// decodes it in runs of 16 columns. arch::Spanning<chip, f16 or bf16, whether A is 2:4, the span> has:
//   parts, part_of, part_distance  so many lanes, this far apart, share a row and take neighbouring spans: a slice of K
//   line_of, rows                  the lane's column of B and its first row of A, and its rows, which are evenly spaced
//   Run                            the weights of a run, in pairs
//   Positions, positions_of        those of a span of 2:4 as the instructions want them; for the whole wave
//   steps, a_operand, multiply     a run takes so many steps of arch::Matrix; for the whole wave
//   line_bytes                     of a column's slice of B in shared memory
//   stored_at, store_b             where in that line a chunk goes, and its store with the one half a slice further
//   read_at, read_b                the same for a lane's operands
#pragma once

namespace lacuna::arch {

inline constexpr int run_cols = 16;

}  // namespace lacuna::arch

#ifdef LACUNA_BACKEND_NVIDIA
#include "arch/nvidia/spans.hpp"
#else
#include "arch/amd/spans.hpp"
#endif
