#include <bit>
#include <limits>

#include "kernels/estimate/loop_model.hpp"
#include "kernels/reduce/catalog.hpp"
#include "kernels/reduce/costs.hpp"

namespace lacuna::reduce {
namespace {

constexpr double sector_bytes = 32;  // the least that a load takes from L2
constexpr int most_lanes = 32;
constexpr int most_group_entries = 32;  // in a band of rows of the mean length

double resident_blocks(Operands operands, const DeviceTraits& device) {
  return reduce_blocks(operands, device.facts().vendor) * device.compute_units;
}
double mean_row(const Shape& shape) { return std::max(1.0 * shape.terms / shape.m, 1.0); }

}  // namespace

BandShares band_shares(const Shape& shape, Operands operands, const DeviceTraits& device) {
  const int bytes = partial_bytes(operands, picks(shape.reduce));
  const int64_t pieces = ceil_div<int64_t>(shape.n, lane_columns(operands, picks(shape.reduce)));
  BandShares plan;
  plan.lanes = static_cast<int>(std::bit_ceil<uint32_t>(std::clamp<int64_t>(pieces, run_entries, most_lanes)));
  plan.tiles = ceil_div<int64_t>(pieces, plan.lanes);
  plan.stretch_bytes = stretch_header_bytes + plan.lanes * bytes;

  // A band is as short as fills the chip, but each group should have a run. Each row and each group needs a slot.
  const int groups = team_threads / plan.lanes;
  const double filling = 1.0 * shape.m * plan.tiles * shape.batch / resident_blocks(operands, device);
  const double one_each = groups / mean_row(shape);
  const double wanted = std::clamp(std::ceil(filling), one_each * run_entries, one_each * most_group_entries);
  const int room = std::min(slots_bytes / (plan.lanes * bytes) - groups, most_band_rows);
  plan.band_rows = static_cast<int>(std::clamp<double>(wanted, 1, room));
  plan.bands = ceil_div<int64_t>(shape.m, plan.band_rows);
  return plan;
}

namespace {

std::optional<double> estimate_us(const Candidate& candidate) {
  const Shape& shape = candidate.shape;
  const DeviceTraits& device = candidate.device;
  const int splits = candidate.splits;
  const BandShares plan = band_shares(shape, candidate.spec.operands, device);
  const double tiles = 1.0 * plan.tiles * shape.batch;
  const double stretches = splits > 1 ? tiles * splits : 0;
  if (splits < 1 || std::max(tiles * plan.bands, stretches) > std::numeric_limits<int>::max() ||
      (splits > 1 && counter_bytes + stretches * plan.stretch_bytes > shape.workspace_bytes)) {
    return std::nullopt;
  }

  const auto waits = [&](double entries) {
    return reduce_run.on(device) * entries * plan.lanes / (run_entries * team_threads);
  };
  // A cut row waits for a stretch, then for the entries before its first one, and then gathers the stretches.
  const double stretch = std::max<double>(1.0 * shape.terms / splits, shortest_stretch);
  const auto alone = [&](double row) {
    return splits > 1 && row > stretch ? waits(1.5 * stretch) + stretch_merge.on(device) * row / stretch : waits(row);
  };
  const double resident = resident_blocks(candidate.spec.operands, device);
  const double mean = mean_row(shape);
  const double blocks = tiles * plan.bands;
  const double bands = std::max(blocks / resident * waits(mean * plan.band_rows), alone(mean) * plan.band_rows) +
                       std::ceil(blocks / resident) * reduce_band.on(device);
  // Along K, each element of B comes in a sector of its own.
  const double fetched = (shape.b_along_k ? sector_bytes : size_of(shape.b_type)) * shape.terms * shape.n * shape.batch;
  const double fetches = reduce_fetch.on(device) * fetched / (device.compute_units * device.facts().rates.cache_bytes);

  // A long row may come last, so its time counts in full.
  const double skew = shape.heaviest_band > 0 ? alone(std::max(shape.heaviest_band - census_rows * mean, 0.0))
                                              : one_row_risk * alone(shape.terms) +
                                                    power_law_risk * alone(power_law_hub * std::sqrt(shape.terms));
  const double cutting = splits > 1 ? stretches_start.on(device) + stretch_search.on(device) * stretches / resident : 0;
  return (reduce_start.on(device) + slowest(bands, fetches) + skew + cutting) / (1000 * device.clock_ghz);
}

std::string name(const KernelSpec& spec) { return std::string("reduce_") + types_of(spec.operands).name; }

// `rows` has the sums of one type.
bool accepts(const KernelSpec& /*spec*/, const Shape& shape) {
  return shape.route == LACUNA_ROUTE_CSR && (shape.operation == Operation::reduce || shape.a_type != shape.b_type);
}

int next_splits(const Candidate& candidate) {
  const int64_t most = std::min<int64_t>(2 * candidate.shape.terms / shortest_stretch, 1 << 20);
  return 2 * candidate.splits <= most ? 2 * candidate.splits : 0;
}

bool carries_out(Operation operation) { return operation == Operation::reduce || operation == Operation::multiply; }

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_splits, carries_out};

}  // namespace lacuna::reduce
