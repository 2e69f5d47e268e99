// How long a kernel takes, from what it must move and multiply. docs/performance.md says how well that holds.
#pragma once

#include "select/kernel_spec.hpp"
#include "select/select.hpp"

namespace lacuna {

// With K in one piece.
int64_t blocks_for(const Shape& shape, const KernelSpec& spec);
// On the whole device at once.
int resident_blocks(const KernelSpec& spec, const DeviceTraits& device);
// The height, in tiles, of the bands that the scheduler walks.
int64_t band_rows(int64_t tile_rows, int64_t k, const KernelSpec& spec, const DeviceTraits& device);

double estimated_us(const Shape& shape, const KernelSpec& spec, int splits, const DeviceTraits& device);

}  // namespace lacuna
