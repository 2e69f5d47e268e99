#include "select/row_shares.hpp"

#include <bit>
#include <cmath>

#include "select/chip_rates.hpp"
#include "select/costs.hpp"

namespace lacuna {
namespace {

constexpr int most_lanes = 32;
constexpr int blocks_per_unit = 4;
// Short shares keep the blocks in flight on neighbouring rows, which tend to read the same rows of B.
constexpr double longest_share = 2048;
constexpr double most_shares = 1 << 20;

double length_of(const Shape& shape) { return 1.0 * shape.terms + 1.0 * row_weight * shape.m; }

}  // namespace

RowShares row_shares(const Shape& shape, Operands operands, int splits, const DeviceTraits& device) {
  const int columns = lane_columns(operands);
  RowShares plan;
  plan.lanes = std::bit_ceil<uint32_t>(std::min<int64_t>(ceil_div<int64_t>(shape.n, columns), most_lanes));
  plan.tile_cols = plan.lanes * columns;
  plan.tiles = ceil_div<int64_t>(shape.n, plan.tile_cols);
  const double even = length_of(shape) * plan.tiles * shape.batch / (blocks_per_unit * device.compute_units);
  const double shortest = std::min(8 * rows_threads / plan.lanes, round_entries);
  const double shares = std::ceil(length_of(shape) / std::clamp(even, shortest, longest_share));
  plan.shares = round_up<int64_t>(static_cast<int64_t>(std::min(shares, most_shares)), splits);
  return plan;
}

// Each cut has a counter, and the sums of a row's part on either side.
int most_row_splits(const Shape& shape, Operands operands, const DeviceTraits& device) {
  const RowShares plan = row_shares(shape, operands, 1, device);
  const int64_t cuts =
      std::min(counter_bytes / 4, (shape.workspace_bytes - counter_bytes) / (2 * plan.tile_cols * sum_bytes(operands)));
  return static_cast<int>(std::clamp<int64_t>(cuts / plan.tiles / shape.batch, 1, plan.shares));
}

double estimated_rows_us(const Shape& shape, Operands operands, int splits, const DeviceTraits& device) {
  using namespace costs;
  const RowShares plan = row_shares(shape, operands, splits, device);
  const ChipRates chip = rates_of(device.chip);
  const double bytes = stored_bytes(operands);
  const double terms = 1.0 * shape.terms * shape.batch;
  const double visits = terms * plan.tiles;

  // In clocks of one unit. Along K, each element of B comes in a sector of its own.
  const double gathered =
      shape.b_along_k ? terms * shape.n * sector_bytes : std::max(terms * shape.n * bytes, visits * sector_bytes);
  const double issue = visits * plan.lanes * (gather_instructions + 2 * lane_columns(operands)) / chip.f32_products;
  const double work = std::max(gathered / (gather_share * chip.cache_per_clock), issue);

  const double b_bytes = 1.0 * shape.k * std::min<int64_t>(shape.n, plan.tile_cols) * bytes;
  const double missed = std::max(1 - device.cache_bytes / std::max(b_bytes, 1.0), 0.0);
  const double traffic = visits * (4 + bytes) + std::min(gathered, b_bytes * plan.tiles * shape.batch) +
                         missed * gathered + 1.0 * shape.m * shape.n * shape.batch * size_of(shape.d_type);

  const double units = std::min<double>(device.compute_units, 1.0 * plan.shares * plan.tiles * shape.batch);
  const double uncut = skew_risk * work / (1.0 * splits * plan.tiles * shape.batch);
  const double clocks = rows_start + std::max(work / units, traffic * device.clock_ghz / device.memory_gbps) + uncut;
  return clocks / (1000 * device.clock_ghz);
}

}  // namespace lacuna
