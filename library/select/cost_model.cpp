#include "select/cost_model.hpp"

#include <algorithm>
#include <cmath>

namespace lacuna {
namespace {

// One compute unit, as the runtime counts them.
struct Unit {
  int shared_bytes;
  double products;     // of 2:4 f16 by f16, counted densely, in a clock
  double shared_rate;  // bytes a clock
  double cache_rate;   // bytes a clock from L2
  double latency;      // clocks for a load from L2
};

constexpr Unit unit_of(Chip chip) {
  switch (chip) {
    case Chip::gfx90a:
      return {64 << 10, 512, 128, 32, 700};
    case Chip::gfx942:
      return {64 << 10, 2048, 128, 48, 700};
    case Chip::gfx950:
      return {160 << 10, 4096, 256, 48, 700};
    case Chip::gfx1100:
      return {128 << 10, 512, 256, 48, 600};
    case Chip::gfx12:
      return {128 << 10, 2048, 256, 48, 600};
    case Chip::sm80:
      return {0, 2048, 128, 40, 600};
    default:
      return {0, 4096, 128, 50, 700};
  }
}

int blocks_per_unit(const KernelSpec& spec, const DeviceTraits& device) {
  // NVIDIA keeps 1 KiB of shared memory for each block.
  const int by_memory = device.chip >= Chip::sm80 ? (device.shared_bytes + 1024) / (spec.shared_bytes() + 1024)
                                                  : unit_of(device.chip).shared_bytes / spec.shared_bytes();
  return std::clamp(by_memory, 1, spec.tiling.blocks);
}

}  // namespace

int64_t blocks_for(const Shape& shape, const KernelSpec& spec) {
  const Extents tile = spec.cluster_tile();
  return ceil_div<int64_t>(shape.m, tile.m) * ceil_div<int64_t>(shape.n, tile.n) * shape.batch *
         (spec.multicast == Multicast::none ? 1 : 2);
}

int resident_blocks(const KernelSpec& spec, const DeviceTraits& device) {
  return blocks_per_unit(spec, device) * device.compute_units;
}

int64_t band_rows(int64_t tile_rows, int64_t k, const KernelSpec& spec, const DeviceTraits& device) {
  const Extents tile = spec.cluster_tile();
  const double strip_bytes = 9.0 / 16 * tile.m * stored_bytes(spec.operands) * std::max<int64_t>(k, 1);
  // As many strips of A as stay in the cache while B streams by; else the blocks that share one read least as a square.
  const double cached = device.cache_bytes / 4.0 / strip_bytes;
  const double sharing =
      resident_blocks(spec, device) / double(chiplets_of(spec.chip)) * spec.tiling.tile.m * spec.tiling.tile.n;
  const double square = std::sqrt(sharing * 16 / 9) / tile.m;
  const int64_t tallest = std::max<int64_t>(std::llround(std::max(cached, square)), 1);
  return ceil_div(tile_rows, ceil_div(tile_rows, tallest));
}

double estimated_us(const Shape& shape, const KernelSpec& spec, int splits, const DeviceTraits& device) {
  const Unit unit = unit_of(device.chip);
  const Extents& tile = spec.tiling.tile;
  const int bytes = stored_bytes(spec.operands);
  const double blocks = blocks_for(shape, spec) * splits;
  const double per_unit = std::ceil(blocks / device.compute_units);
  const double rounds = std::ceil(blocks / resident_blocks(spec, device));
  const double steps = std::ceil(std::max<double>(shape.k, 1) / splits / tile.k);
  const double rows = std::min<double>(shape.m, tile.m), cols = std::min<double>(shape.n, tile.n);
  const double fetch = (rows * 9 / 16 + cols) * tile.k * bytes / unit.cache_rate;
  const double multiply = double(tile.m) * tile.n * tile.k * multiplied_bytes(spec.operands) / 2 / unit.products *
                          (spec.family == Family::hopper ? 1.3 : 2);
  const double waits = unit.latency / std::max(spec.tiling.stages - 1, 1);
  const double loop = steps * std::max(per_unit * std::max(fetch, multiply), rounds * waits);
  const double clocks = loop + rounds * 2 * unit.latency + per_unit * rows * cols * 2 / 32 +
                        (splits > 1 ? (2.5 + splits / 4.0) * unit.latency : 0);
  return (spec.family != Family::tiled && !shape.aligned() ? 1.5 : 0) + 0.6 + clocks / device.clock_ghz / 1000;
}

}  // namespace lacuna
