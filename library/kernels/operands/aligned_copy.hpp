#pragma once

#include "kernels/launch.hpp"

namespace lacuna {

// Enqueues a copy of a view of 8 or 16 bits, and returns it. Its rows are contiguous, and padded_line_bytes() apart.
View aligned_copy(const View& from, const Dimensions& extents, std::byte* to, const Launch& launch);

}  // namespace lacuna
