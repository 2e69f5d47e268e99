// The positions of 2:4 in a file.
#pragma once

#include "io/integers.hpp"

namespace lacuna::io {

// The first byte of 2:4 positions in which a pair does not ascend, or else their number.
int64_t first_bad_positions(const std::byte* positions, int64_t bytes);
// Those of a 2:4 tensor, checked.
Bytes read_positions(const Tensor& tensor, const Shard& shard);

}  // namespace lacuna::io
