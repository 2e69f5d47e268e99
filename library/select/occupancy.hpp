// How a product's blocks fill a device and its cache. The launchers and the cost model both go by this.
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
// Whether the inputs are several times what may be prefetched.
bool streams(const Shape& shape, const DeviceTraits& device);
// How much of K, from its start, a kernel that starts early asks the cache for.
int64_t prefetched_k(const Shape& shape, const KernelSpec& spec, int splits, const DeviceTraits& device);

// Of a row of A, for each of K.
constexpr double a_bytes_of(lacuna_route route, int element_bytes) {
  return route == LACUNA_ROUTE_2_4 ? element_bytes / 2.0 + 1 / 8.0 : element_bytes;
}

}  // namespace lacuna
