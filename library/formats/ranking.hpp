// The rules of pruning to a sparsity.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "common/elements.hpp"

namespace lacuna::formats {

// Sorts the heaviest first. NaN counts as the heaviest, so that it stays visible.
LACUNA_HOST_DEVICE uint64_t lightness_of(double weight) { return std::isnan(weight) ? 0 : ~bits_as<uint64_t>(weight); }

// The most that leave the share empty. A share such as 0.7 is a little off in binary, which must not cost a block.
inline int64_t blocks_to_keep(double sparsity, int64_t blocks) {
  const double exact = sparsity * static_cast<double>(blocks);
  return sparsity == 1 ? 0 : blocks - std::min(blocks, static_cast<int64_t>(std::ceil(exact * (1 - 0x1p-51))));
}

}  // namespace lacuna::formats
