// What LDS accesses and matrix instructions cost on gfx942.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "matrix.hpp"
#include "wavesim/wavesim.hpp"

namespace wavesim {

// The same for every modelled instruction that gfx942 has.
inline constexpr int matrix_instruction_cycles = 16;

// The offsets that each lane accessed in one round. The lanes' n-th accesses of a kind are one instruction.
using LdsTrace = std::map<LdsInstruction, std::array<std::vector<int>, max_lanes>>;

void add_lds_cycles(const LdsTrace& trace, Cycles& cycles);

}  // namespace wavesim
