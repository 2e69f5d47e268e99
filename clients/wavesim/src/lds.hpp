// The running block's LDS.
#pragma once

#include <cstddef>
#include <vector>

#include "chips.hpp"

namespace wavesim {

// As a NaN in every floating-point type but FNUZ's, and as positions that do not ascend, this byte is hard to miss.
inline constexpr int garbage = 0xFF;

// Before each block.
void reset_lds(const Chip& chip);

// For a block that pauses while others run.
std::vector<std::byte> save_lds();
void restore_lds(const std::vector<std::byte>& contents);

}  // namespace wavesim
