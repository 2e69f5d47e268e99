// What LDS accesses and matrix instructions cost on gfx90a, gfx942 and gfx950.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "matrix.hpp"
#include "wavesim/wavesim.hpp"

namespace wavesim {

inline constexpr int counted_architectures = cdna2 | cdna3 | cdna4;

int matrix_cycles(const MatrixInstruction& instruction, Architecture architecture);

// The offsets that each lane accessed in one round. The lanes' n-th accesses of a kind are one instruction.
using LdsTrace = std::map<LdsInstruction, std::array<std::vector<int>, max_lanes>>;

void add_lds_cycles(const LdsTrace& trace, Architecture architecture, Cycles& cycles);

}  // namespace wavesim
