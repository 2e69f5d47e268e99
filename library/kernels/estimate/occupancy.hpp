// How a product's blocks fill a device and its cache. The launchers and the cost model both go by this.
#pragma once

#include "kernels/family.hpp"

namespace lacuna {

// With K in one piece.
int64_t blocks_for(const Shape& shape, const KernelSpec& spec);
// On the whole device at once.
int resident_blocks(const KernelSpec& spec, const DeviceTraits& device);
// The height, in tiles, of the bands that the scheduler walks.
int64_t band_rows(int64_t tile_rows, int64_t k, const KernelSpec& spec, const DeviceTraits& device);

}  // namespace lacuna
