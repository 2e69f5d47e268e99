// The matrix instructions. arch::Matrix<chip, operands, route> multiplies rows x step of A by step x cols of B:
//   lanes, rows, cols, step    the wave's size and the shape, with K counted densely
//   A, B, Accumulators         one lane's registers; a default A is all zeros
//   read_a, read_b             fill them from shared memory, for the given step of the tile's K
//   calls, multiply            a step takes this many calls, which should not follow each other on the same
//   accumulators per_lane, row_of, col_of   a lane's number of accumulators, and the place of its i-th
// A is 2:4 on that route, and else dense. NVIDIA's traits for 8 and 16 bits can also read transposed.
#pragma once

#ifdef LACUNA_BACKEND_NVIDIA
#include "arch/nvidia/matrix.hpp"
#else
#include "arch/amd/matrix.hpp"
#endif
