#include "kernels/estimate/occupancy.hpp"

#include <algorithm>
#include <cmath>

namespace lacuna {
namespace {

// Of one batch item.
double input_bytes(const Shape& shape) {
  const double a_bytes = format_of(shape.route).row.bytes(bits_of(shape.a_type));
  return (shape.m * a_bytes + 1.0 * shape.n * size_of(shape.b_type)) * shape.k;
}

// More would crowd out the previous kernel's data.
double prefetch_budget(const DeviceTraits& device) { return device.cache_bytes / 6.0; }

}  // namespace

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

bool streams(const Shape& shape, const DeviceTraits& device) {
  return input_bytes(shape) > 2 * prefetch_budget(device);
}

int64_t prefetched_k(const Shape& shape, const KernelSpec& spec, int splits, const DeviceTraits& device) {
  constexpr double least_bytes = 256 << 10;  // less arrives as fast as it is asked for
  const double all = input_bytes(shape);
  if (!device.facts().has_dependent_launch || shape.block_size != 0 || all < least_bytes) return 0;
  double budget = prefetch_budget(device);
  if (streams(shape, device)) {
    // Only the memory's pause between two kernels is left to fill. That takes blocks that must wait for room, and that
    // all begin at the start of K.
    const int64_t blocks = blocks_for(shape, spec);
    const int resident = resident_blocks(spec, device);
    if (splits > 1 || blocks > resident || 2 * blocks <= resident) return 0;
    budget /= 2;
  }
  return all <= budget ? shape.k : static_cast<int64_t>(shape.k * budget / all) / 128 * 128;
}

}  // namespace lacuna
