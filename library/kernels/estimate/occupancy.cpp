#include "kernels/estimate/occupancy.hpp"

#include <algorithm>
#include <cmath>

namespace lacuna {

int64_t blocks_for(const Shape& shape, const KernelSpec& spec) {
  const Extents tile = spec.cluster_tile();
  return ceil_div<int64_t>(shape.m, tile.m) * ceil_div<int64_t>(shape.n, tile.n) * shape.batch * spec.cluster();
}

int resident_blocks(const KernelSpec& spec, const DeviceTraits& device) {
  constexpr int reserved = 1024;  // by NVIDIA, for each block
  const int unit_bytes = device.facts().unit_shared_bytes;
  const int by_memory = unit_bytes != 0 ? unit_bytes / spec.shared_bytes
                                        : (device.shared_bytes + reserved) / (spec.shared_bytes + reserved);
  return std::clamp(by_memory, 1, spec.tiling.blocks) * device.compute_units;
}

int64_t band_rows(int64_t tile_rows, int64_t k, const KernelSpec& spec, const DeviceTraits& device) {
  const double a_bytes = spec.row().bytes(a_bits(spec.operands));
  const int rows = spec.cluster_tile().m;
  // As many strips of A as stay in the cache while B streams by. Failing that, the blocks that share a cache fetch
  // least if they take as many bytes of A as of B.
  const double cached = device.cache_bytes / 4.0 / (a_bytes * rows * std::max<int64_t>(k, 1));
  const double area =
      1.0 * resident_blocks(spec, device) / device.facts().chiplets * spec.tiling.tile.m * spec.tiling.tile.n;
  const double balanced = std::sqrt(area * b_bytes(spec.operands) / a_bytes) / rows;
  const auto tallest = static_cast<int64_t>(std::max({cached, balanced + 0.5, 1.0}));
  return ceil_div(tile_rows, ceil_div(tile_rows, tallest));
}

}  // namespace lacuna
