#include <cmath>

#include "kernels/burst/costs.hpp"
#include "kernels/burst/plan.hpp"
#include "kernels/estimate/tiles.hpp"

namespace lacuna::burst {
namespace {

// One launch. Every time is in clocks.
struct BurstModel : Candidate {
  const Plan& plan;

  const Extents& tile = spec.tiling.tile;
  double a_bytes_per_k = spec.row().bytes(a_bits(spec.operands));
  double b_bytes_per_k = b_bytes(spec.operands);
  double k = std::min(plan.split_k, plan.k);
  double stages = k / tile.k;
  double per_unit = static_cast<double>(plan.per_unit);
  double rounds = std::ceil(per_unit / plan.resident);
  double memory_per_clock = device.memory_gbps / device.clock_ghz;

  // What a block's loads ask of the path from L2, in bytes for each of K.
  [[nodiscard]] double fetched_per_k() const {
    const double panels = std::ceil(plan.cols * b_bytes_per_k / hopper::panel_line_bytes(spec));
    const double b_lines = spec.b_along_k ? plan.cols * b_bytes_per_k / line_bytes : panels;
    const double across = (spec.a_along_k ? 0 : plan.warpgroups) + (spec.b_along_k ? 0 : panels);
    return plan.rows * a_bytes_per_k + plan.cols * b_bytes_per_k + across * crosswise_line +
           (shape.b_on_cache_lines ? 0 : b_lines * odd_line);
  }

  // Likewise for the zeros past the edges, which only the last tiles have.
  [[nodiscard]] double filled_per_k() const {
    return zero_fill * ((plan.row_tiles * plan.rows - shape.m) * a_bytes_per_k +
                        (plan.col_tiles * plan.cols - shape.n) * b_bytes_per_k);
  }

  // Of one stage, on its unit's matrix cores and shared memory.
  [[nodiscard]] double multiplying() const {
    const double instruction = tile.n / 2.0 + (spec.route == LACUNA_ROUTE_2_4 ? 16 : dense_instruction);
    return stage_steps * instruction * plan.warpgroups * matrix_factor;
  }

  [[nodiscard]] double main_loop(double reading) const {
    const double own = k * (per_unit * fetched_per_k() + filled_per_k()) / unit_bytes;
    const double all = k * plan.blocks * fetched_per_k() / (cache_bytes * device.compute_units);
    const double loading = slowest(own, all, reading);
    const double issue = stage_issue + (is_fp8(shape.a_type) ? promotion * tile.n + promotion_wait : 0);
    const double stage = slowest(per_unit * multiplying(), rounds * issue);
    // The memory serves all that is asked at once in an order of its own, so a first stage is not full much earlier.
    const double first = first_lap_share * loading * std::min(plan.stages / stages, 1.0) / rounds;
    const double waits =
        rounds * std::max(stages - plan.stages, 0.0) * (refill + refill_stages * stage / rounds) / plan.stages;
    return slowest(loading, first + (stages - 1 > 0 ? stages - 1 : 0) * stage, first + waits) +
           last_stage * std::min(stages, 1.0) * stage / rounds;
  }

  [[nodiscard]] double adding_splits() const {
    if (splits == 1) return 0;
    return rounds * (exchange + exchange_turn * splits * tile.n) + per_unit * exchange_sum * plan.rows * plan.cols;
  }

  [[nodiscard]] double storing() const {
    const double sums = tile.n / 2.0;  // of a thread
    double instructions = sums * (shape.register_epilogue ? register_sum : general_sum);
    if (shape.smooth_activation) instructions += sums * smooth_sum * per_unit * plan.warpgroups / rounds;
    const double odd = shape.d_aligned ? (shape.d_on_cache_lines ? 1 : odd_store) : ragged_store;
    const double bytes = per_unit * plan.rows * plan.cols * size_of(shape.d_type) / splits;
    return rounds * instructions + bytes * odd / stored_bytes;
  }

  [[nodiscard]] double clocks() const {
    const double inputs = (shape.m * a_bytes_per_k + shape.n * b_bytes_per_k) * shape.k * shape.batch;
    const double reading = read_factor * inputs / memory_per_clock;
    const double writing = write_factor * shape.m * shape.n * shape.batch * size_of(shape.d_type) / memory_per_clock;
    const double work = main_loop(reading) + adding_splits() + storing() + (rounds - 1) * burst_round;
    return burst_start + block_start * plan.warpgroups * per_unit + slowest(work, reading + writing);
  }
};

std::optional<double> aligned_us(const Candidate& candidate) {
  const std::optional<Plan> plan = plan_of(candidate);
  if (!plan) return std::nullopt;
  return BurstModel{candidate, *plan}.clocks() / (1000 * candidate.device.clock_ghz);
}

std::optional<double> estimate_us(const Candidate& candidate) { return estimate_realigned_us(candidate, aligned_us); }

// More splits only help while they find idle units.
int next_splits(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const Extents& tile = spec.tiling.tile;
  const double tiles = std::ceil(1.0 * shape.m / tile.m) * std::ceil(1.0 * shape.n / tile.n) * shape.batch;
  const int64_t stages = ceil_div<int64_t>(shape.k, tile.k);
  for (int more = splits + 1; more <= most_splits && tiles * more <= spec.tiling.blocks * device.compute_units;
       ++more) {
    if ((more - 1) * ceil_div<int64_t>(stages, more) < stages) return more;
  }
  return 0;
}

std::string name(const KernelSpec& spec) { return tile_name(with_format("burst", spec), spec); }

}  // namespace

const Family family{catalog_of<Loop>, name, accepts_copied_tiles, estimate_us, next_splits};

}  // namespace lacuna::burst
