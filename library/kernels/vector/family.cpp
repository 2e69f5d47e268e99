#include <bit>
#include <cmath>

#include "kernels/estimate/loop_model.hpp"
#include "kernels/vector/catalog.hpp"
#include "kernels/vector/costs.hpp"

namespace lacuna::vector {
namespace {

constexpr int chunk = 16;
constexpr int64_t most_blocks = 1 << 23;  // AMD's grids count their threads in 32 bits

int power_of_two(double number, int least, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<uint32_t>(std::clamp<double>(std::ceil(number), least, most))));
}

}  // namespace

VectorShares vector_shares(const Shape& shape, Operands operands, int splits, const DeviceTraits& device) {
  const int length = chunk / b_bytes(operands);
  VectorShares plan{.along_k = shape.b_along_k && shape.k > 1};
  plan.split_k = round_up<int64_t>(ceil_div<int64_t>(shape.k, splits), length);
  // A tile is as narrow as gives every unit a block, but its threads should not lack terms.
  const int64_t pieces = plan.along_k ? shape.n : ceil_div<int64_t>(shape.n, length);
  const double terms = 1.0 * plan.split_k / (plan.along_k ? length : 1);
  const int groups = power_of_two(terms / vector_loads(plan.along_k), 1, team_threads);
  const double even = 0.5 * pieces * shape.m * shape.batch * splits / device.compute_units;
  const int wanted = plan.along_k ? 1 : power_of_two(even, 2, 16);
  const int width = power_of_two(pieces, 1, std::max(wanted, team_threads / groups));
  (plan.along_k ? plan.teams : plan.lanes) = width;
  plan.tiles = ceil_div<int64_t>(pieces, width);
  return plan;
}

namespace {

std::optional<double> estimate_us(const Candidate& candidate) {
  const Shape& shape = candidate.shape;
  const DeviceTraits& device = candidate.device;
  const Operands operands = candidate.spec.operands;
  const int splits = candidate.splits;
  const VectorShares plan = vector_shares(shape, operands, splits, device);
  const int width = plan.lanes * plan.teams;
  const double tiles = 1.0 * plan.tiles * shape.m * shape.batch;
  const double blocks = tiles * splits;
  const bool can_split = splits > 1 && (splits - 1) * plan.split_k < shape.k && 4 * tiles <= counter_bytes &&
                         counter_bytes + blocks * width * chunk <= shape.workspace_bytes;
  if (blocks > most_blocks || (splits != 1 && !can_split)) return std::nullopt;

  const double bytes = b_bytes(operands);
  const double b_bytes = bytes * shape.k * shape.n * shape.batch;
  const bool is_strided = !shape.a_along_k && shape.m > 1;
  const double a_bytes = (is_strided ? strided_bytes.on(device) : bytes) * shape.m * shape.k * shape.batch;
  const double groups = 1.0 * team_threads / width;
  const double steps =
      std::ceil(plan.split_k / (groups * vector_loads(plan.along_k) * (plan.along_k ? chunk / bytes : 1)));
  const double latency =
      b_bytes + a_bytes < device.cache_bytes / 24.0 ? vector_cache_step.on(device) : vector_memory_step.on(device);
  const double rounds = std::ceil(blocks / (vector_blocks * device.compute_units));
  const double waits = rounds * (steps * latency + vector_round.on(device));
  const double units = std::min<double>(blocks, device.compute_units);
  const double fetches =
      vector_fetch.on(device) * (b_bytes * shape.m + a_bytes * plan.tiles) / units / device.facts().rates.cache_bytes;
  const double traffic = vector_traffic.on(device) *
                         (b_bytes + bytes * shape.m * (shape.k + 2 * shape.n) * shape.batch) * device.clock_ghz /
                         device.memory_gbps;
  const double reduction =
      splits > 1 ? vector_reduction.on(device) + std::ceil(splits / groups) * vector_cache_step.on(device) : 0;
  const double start = vector_start.on(device) + (is_strided ? vector_cache_step.on(device) : 0);
  return (start + slowest(waits, fetches, traffic) + reduction) / (1000 * device.clock_ghz);
}

std::string name(const KernelSpec& spec) {
  return std::string("vector_") + types_of(spec.operands).name + (spec.swapped ? "_col" : "_row");
}

bool accepts(const KernelSpec& spec, const Shape& shape) { return shape.route == spec.route; }

int next_splits(const Candidate& candidate) {
  const int64_t most = std::min<int64_t>(candidate.shape.k + 1, 4 * candidate.device.compute_units);
  return 2 * candidate.splits <= most ? 2 * candidate.splits : 0;
}

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_splits};

}  // namespace lacuna::vector
