#include <bit>
#include <cmath>
#include <limits>

#include "common/layout.hpp"
#include "kernels/estimate/loop_model.hpp"
#include "kernels/rows/catalog.hpp"
#include "kernels/rows/costs.hpp"

namespace lacuna::rows {
namespace {

constexpr double sector_bytes = 32;   // the least that a load takes from L2
constexpr int least_heavy_runs = 12;  // that a block takes in the time that helpers need to find and join a band

double mean_row(const Shape& shape) { return 1.0 * shape.terms / std::max<int64_t>(shape.m, 1); }

// Narrow tiles leave a block more groups for a long row among short ones. Along K, B's columns share no loads.
// Beside a copied B, D lies along M as a rule. A wave's stores then fill their sectors only if it has eight rows.
int most_lanes(const Shape& shape, const KernelSpec& spec) {
  if (shape.b_along_k) return 2;
  if (copies_b(spec) && mean_row(shape) < 32) return 4;
  if (mean_row(shape) < 12) return 8;
  return b_bytes(spec.operands) == 2 ? 16 : 32;
}

}  // namespace

RowShares row_shares(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const Operands operands = spec.operands;
  const int64_t pieces = ceil_div<int64_t>(shape.n, lane_columns(operands));
  RowShares plan;
  plan.lanes = static_cast<int>(std::bit_ceil<uint32_t>(std::min<int64_t>(pieces, most_lanes(shape, spec))));
  plan.tiles = ceil_div<int64_t>(pieces, plan.lanes);
  plan.helpers = splits > 1 ? splits : 0;

  // Groups share a row while the chip has idle threads and they find entries, or while the row is very long.
  const double runs = mean_row(shape) / run_entries(operands);
  const double room = 1.0 * rows_blocks * team_threads * device.compute_units / shape.m / pieces / shape.batch;
  const double groups = std::max({std::min(std::max(runs, 4.0), room), runs / 16, 1.0});
  const int most_groups = team_threads / plan.lanes;
  plan.band_rows = most_groups >> std::ilogb(std::min<double>(groups, most_groups));
  plan.bands = ceil_div<int64_t>(shape.m, plan.band_rows);
  return plan;
}

BCopy b_copy(const Shape& shape) {
  constexpr int64_t most_bytes = int64_t{1} << 31;  // which keeps the copy's blocks countable
  const int64_t bytes = size_of(shape.b_type);
  const int64_t offset = std::max(round_up<int64_t>(shape.workspace_bytes / 8, 256), counter_bytes);
  const int64_t room =
      std::clamp<int64_t>(shape.workspace_bytes - offset, 0, most_bytes) / shape.batch / std::max<int64_t>(shape.k, 1);
  // Rows are whole cache lines if there is room for one, and else whole chunks.
  const int64_t line = std::min(padded_line_bytes(shape.n * bytes), room - room % (room >= 128 ? 128 : 16));
  return {.offset = offset, .cols = line / bytes};
}

HelperShares helper_shares(const RowShares& plan, Operands operands, int64_t m, int64_t entries) {
  if (plan.helpers == 0) return {.length = 1, .heavy = entries};
  const int64_t length = ceil_div<int64_t>(entries + row_weight * m, plan.helpers);
  const int64_t longest_share = length + longest_uncut + row_weight;
  const int64_t worth_it = least_heavy_runs * run_entries(operands) * team_threads / plan.lanes;
  return {.length = length, .heavy = std::min(std::max(longest_share, worth_it), entries)};
}

namespace {

// The estimate cannot see a pattern, so it errs on the slow side.
std::optional<double> estimate_pass_us(const Candidate& candidate) {
  const Shape& shape = candidate.shape;
  const DeviceTraits& device = candidate.device;
  const Operands operands = candidate.spec.operands;
  const int splits = candidate.splits;
  const RowShares plan = row_shares(candidate);
  const double tiles = 1.0 * plan.tiles * shape.batch;
  const double tile_cols = plan.lanes * lane_columns(operands);
  // Each helper has a counter, and the sums of a row's part on either side of its cut.
  const double helpers = tiles * plan.helpers;
  const double helper_bytes = 2.0 * plan.lanes * lane_accumulator_bytes(operands);
  if (splits < 1 || tiles * plan.bands + helpers > std::numeric_limits<int>::max() || 4 * helpers > counter_bytes ||
      (helpers > 0 && counter_bytes + helpers * helper_bytes > shape.workspace_bytes)) {
    return std::nullopt;
  }

  const ChipRates& chip = device.facts().rates;
  const double bytes = b_bytes(operands);
  const double terms = 1.0 * shape.terms * shape.batch;
  const double visits = terms * plan.tiles;
  const double resident = rows_blocks * device.compute_units;
  const double units = std::min<double>(device.compute_units, tiles * plan.bands + helpers);

  // Along K, each element of B comes in a sector of its own.
  const double gathered =
      shape.b_along_k ? terms * shape.n * sector_bytes : std::max(terms * shape.n * bytes, visits * sector_bytes);
  const double instructions =
      gather_instructions.on(device) + lane_columns(operands) * (bytes < 4 ? converted_term.on(device) : 1);
  const double work = slowest(gathered / (gather_share.on(device) * chip.cache_bytes),
                              visits * plan.lanes * instructions / chip.f32_products);

  const double b_bytes = shape.k * std::min<double>(shape.n, tile_cols) * bytes;
  const double missed = rows_missed.on(device) * std::max(1 - device.cache_bytes / std::max(b_bytes, 1.0), 0.0);
  const double traffic = terms * (4 + bytes) + std::min(gathered, b_bytes * tiles) + missed * gathered +
                         1.0 * shape.m * shape.n * shape.batch * size_of(shape.d_type);

  // A block waits for each run of its band's entries.
  const auto waits = [&](double entries) {
    return rows_run.on(device) * entries * plan.lanes / (run_entries(operands) * team_threads);
  };
  const double heavy = helper_shares(plan, operands, shape.m, shape.terms).heavy;
  const auto alone = [&](double entries) {
    return entries > heavy ? helped_band.on(device) + waits(heavy) : waits(entries);
  };
  const double mean_band = mean_row(shape) * std::min<int64_t>(plan.band_rows, shape.m);
  const double bands = std::max(tiles * plan.bands / resident, 1.0) * (rows_band.on(device) + alone(mean_band));
  const double excess = std::max(shape.heaviest_band - census_rows * mean_row(shape), 0.0);
  const double longest = alone(mean_band + excess * std::sqrt(std::min(1.0 * plan.band_rows / census_rows, 1.0)));
  const bool may_be_skewed = shape.route == LACUNA_ROUTE_CSR && shape.heaviest_band == 0;
  const double risk = may_be_skewed ? skew_risk * alone(shape.terms) : 0;

  const double clocks = slowest(
      slowest(bands, work / units, rows_traffic.on(device) * traffic * device.clock_ghz / device.memory_gbps), longest);
  // Bands that would all have run at once must not wait for the helpers' places.
  const bool crowds = tiles * plan.bands <= resident && tiles * plan.bands + helpers > resident;
  const double helping =
      helpers > 0 ? helper_start.on(device) + helper_search.on(device) * (crowds ? 1 : helpers / resident) : 0;
  return (rows_start.on(device) + clocks + helping + risk) / (1000 * device.clock_ghz);
}

std::optional<double> estimate_us(const Candidate& candidate) {
  if (!copies_b(candidate.spec)) return estimate_pass_us(candidate);
  const Shape& shape = candidate.shape;
  const DeviceTraits& device = candidate.device;
  const BCopy copy = b_copy(shape);
  if (copy.cols == 0) return std::nullopt;
  const auto pass_us = [&](int64_t n) -> std::optional<double> {
    const auto us = estimate_pass_us({candidate.spec, copy.shape_of_pass(shape, n), candidate.splits, device});
    if (!us) return std::nullopt;

    const double moved = 2.0 * shape.batch * shape.k * n * size_of(shape.b_type);
    return *us +
           (copy_start.on(device) / device.clock_ghz + copy_traffic.on(device) * moved / device.memory_gbps) / 1000;
  };
  const int64_t whole_passes = (shape.n - 1) / copy.cols;
  const auto last = pass_us(shape.n - whole_passes * copy.cols);
  const auto each = whole_passes > 0 ? pass_us(copy.cols) : 0;
  if (!last || !each) return std::nullopt;
  return *last + whole_passes * *each;
}

std::string name(const KernelSpec& spec) {
  return std::string("rows_") + types_of(spec.operands).name + (copies_b(spec) ? "_copy" : "");
}

bool accepts(const KernelSpec& spec, const Shape& shape) {
  if (copies_b(spec)) return shape.route == LACUNA_ROUTE_CSR && shape.b_along_k;
  return shape.route == LACUNA_ROUTE_CSR || shape.route == LACUNA_ROUTE_BLOCKED_ELL;
}

int next_splits(const Candidate& candidate) {
  const int64_t most = std::min<int64_t>(1 + candidate.shape.terms / longest_uncut, 4 * candidate.device.compute_units);
  return 2 * candidate.splits <= most ? 2 * candidate.splits : 0;
}

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_splits};

}  // namespace lacuna::rows
