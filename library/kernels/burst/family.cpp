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
  [[nodiscard]] double a_fetched() const {
    return plan.rows * a_bytes_per_k + (spec.a_along_k ? 0 : plan.warpgroups * crosswise_line);
  }
  [[nodiscard]] double b_fetched() const {
    const double bytes = plan.cols * b_bytes_per_k;
    const double lines = spec.b_along_k ? bytes / line_bytes : std::ceil(bytes / hopper::panel_line_bytes(spec));
    return bytes + lines * ((spec.b_along_k ? 0 : crosswise_line) + (shape.b_on_cache_lines ? 0 : odd_line));
  }

  [[nodiscard]] double loading() const {
    const double own = k * per_unit * (a_fetched() + b_fetched()) / unit_bytes;
    // Neighbouring blocks ask for the same lines of B at the same time, unless they are the splits of a tile.
    const double asked = (a_fetched() + neighbours_share * b_fetched()) * (splits > 1 ? split_traffic : 1);
    const double all = k * plan.blocks * asked / (cache_bytes * device.compute_units);
    const bool has_half_lines = !spec.b_along_k && plan.cols < 64 && plan.col_tiles > 1;
    const double b_read = shape.n * b_bytes_per_k * (has_half_lines ? half_line_read : 1);
    // Blocks go down the columns of tiles, so each round reads an A again that the cache cannot keep.
    const double a_read = shape.m * a_bytes_per_k;
    const double a_passes = a_read * shape.k > device.cache_bytes / 2.0 ? std::min<double>(plan.col_tiles, rounds) : 1;
    const double inputs = (a_passes * a_read + b_read) * shape.k * shape.batch;
    return std::hypot(own, all, read_factor * inputs / memory_per_clock);
  }

  // One stage of each of a unit's blocks. Shared memory feeds the sparse instruction more slowly than it multiplies.
  [[nodiscard]] double stage() const {
    const double instruction = tile.n / 2.0 + (spec.route == LACUNA_ROUTE_2_4 ? 16 : 0);
    const double issue = stage_issue + (is_fp8(shape.a_type) ? promotion * tile.n : 0);
    return slowest(per_unit * plan.warpgroups * stage_steps * instruction * matrix_factor, rounds * issue);
  }

  [[nodiscard]] double main_loop() const {
    const double all_loads = loading();
    const double each = stage();
    // The memory serves what is asked at once in an order of its own, so the first stage is not full much earlier.
    const double first = first_lap_share * all_loads * std::min(plan.stages / stages, 1.0) / rounds;
    const double refills = std::max(stages - plan.stages, 0.0) / plan.stages * (rounds * refill + refill_stages * each);
    return slowest(all_loads, first + std::max(stages - 1, 0.0) * each, first + refills) +
           last_stage * std::min(stages, 1.0) * each / rounds;
  }

  [[nodiscard]] double adding_splits() const {
    if (splits == 1) return 0;
    return rounds * (exchange + exchange_turn * splits * tile.n + (plan.partials_replace_stages ? late_exchange : 0)) +
           per_unit * exchange_sum * plan.rows * plan.cols;
  }

  [[nodiscard]] double storing() const {
    const double instructions = (shape.register_epilogue ? 0 : rounds * general_sum) +
                                (shape.smooth_activation ? per_unit * plan.warpgroups * smooth_sum : 0);
    const bool cuts_sectors = !shape.d_on_cache_lines || plan.cols % 16 != 0;
    const double row =
        (plan.cols * size_of(shape.d_type) + (cuts_sectors ? cut_row : 0)) * (shape.d_aligned ? 1 : ragged_store);
    const double outputs = 1.0 * shape.m * shape.n * shape.batch * size_of(shape.d_type);
    return instructions * tile.n / 2 + per_unit * plan.rows * row / splits / stored_bytes +
           write_factor * outputs / memory_per_clock;
  }

  [[nodiscard]] double clocks() const {
    const double starting = burst_start + unit_start * std::min<double>(plan.blocks, device.compute_units) +
                            (plan.warpgroups - 1) * second_warpgroup;
    return starting + (rounds - 1) * burst_round + main_loop() + adding_splits() + storing();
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
