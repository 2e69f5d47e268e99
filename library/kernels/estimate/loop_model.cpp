#include "kernels/estimate/loop_model.hpp"

#include <algorithm>

#include "kernels/estimate/costs.hpp"
#include "kernels/estimate/occupancy.hpp"

namespace lacuna {
namespace {

using namespace costs;

// One launch. Every time is in clocks.
struct LoopModel : Candidate {
  const LoopTerms& terms;

  const Overheads& loop = terms.overheads;
  const ChipFacts& chip = device.facts();
  const Extents& tile = spec.tiling.tile;
  int b_element = b_bytes(spec.operands);
  double a_bytes_per_k = spec.row().bytes(a_bits(spec.operands));
  double rows = std::min<double>(shape.m, tile.m);
  double cols = std::min<double>(shape.n, tile.n);
  double inputs = (shape.m * a_bytes_per_k + 1.0 * shape.n * b_element) * shape.k * shape.batch;
  double memory_per_clock = device.memory_gbps / device.clock_ghz;

  // How the blocks fill the device.
  double units = device.compute_units;
  double blocks = 1.0 * blocks_for(shape, spec) * splits;
  double resident = resident_blocks(spec, device);
  double rounds = std::ceil(blocks / resident);
  double even = std::ceil(blocks / units);

  [[nodiscard]] double writing() const {
    return 1.0 * shape.m * shape.n * shape.batch * size_of(shape.d_type) / memory_per_clock / write_rate;
  }

  // One stage, on its unit's path from L2.
  [[nodiscard]] double fetching() const {
    const bool has_chunk_lines = spec.route == LACUNA_ROUTE_DENSE && !shape.b_along_k && cols * b_element <= 16;
    const bool has_odd_lines = shape.b_aligned && !shape.b_on_cache_lines && !has_chunk_lines;
    const double a_lines = shape.a_along_k ? rows : tile.k * terms.a.lines;
    const double b_lines = shape.b_along_k ? cols : tile.k * terms.b.lines;
    const double a_line = shape.a_along_k ? 0 : terms.a.cut_bytes;
    const double b_line = (has_odd_lines ? odd_line_bytes : 0) + (shape.b_along_k ? 0 : terms.b.cut_bytes);
    return ((rows * tile.k * a_bytes_per_k + a_lines * a_line) * terms.a.share +
            (cols * tile.k * b_element + b_lines * b_line) * terms.b.share) /
           chip.rates.cache_bytes * terms.fetch_factor;
  }

  // What one stage asks of its unit's matrix cores, shared memory and path from L2.
  [[nodiscard]] double stage(double fetch) const {
    const double multiply =
        1.0 * tile.m * tile.n * tile.k / products_per_clock(spec, chip.rates) * terms.multiply_factor;
    return terms.stage_extra + slowest(multiply * loop.per_multiply,
                                       terms.shared_bytes / chip.rates.shared_bytes * loop.per_shared,
                                       fetch * loop.per_fetch);
  }

  // Of all rounds.
  [[nodiscard]] double main_loop(double read) const {
    const double steps = stages_of_split(*this);
    const double fetch = fetching();
    // What a block cannot do faster even with its unit to itself: issue stages, and wait for the loads that are ahead.
    const int stages = spec.tiling.stages;
    const double latency = inputs < device.cache_bytes / 6.0 ? cache_latency : memory_latency;
    const double issue = rounds * steps * (loop.per_stage + loop.per_chunk * spec.stage_bytes / 16 / spec.threads);
    const double waits = rounds * std::max(steps - stages, 0.0) * latency / std::max(stages - 1, 1);
    const double cache = blocks * steps * fetch / (all_cache_share * units);
    return slowest(slowest(even * steps * stage(fetch), issue, waits), read, cache);
  }

  // Of one round.
  [[nodiscard]] double epilogue(double write) const {
    double instructions = terms.slabs * loop.per_slab + terms.runs * loop.per_run * (shape.smooth_activation ? 1.5 : 1);
    if (splits > 1) instructions += split_k_reduction + terms.runs * (loop.per_run + splits * split_read);
    if (terms.register_epilogue != 0) instructions = terms.register_epilogue;
    const double stores = rows * cols * size_of(shape.d_type) / stores_per_clock * std::min(even, resident / units) *
                          (shape.d_on_cache_lines ? 1 : odd_store_cost);
    return loop.per_tile + slowest(instructions, stores, write / rounds);
  }

  // Every epilogue but the last can run beside another block's or team's main loop.
  [[nodiscard]] double clocks() const {
    const double read = inputs / memory_per_clock;
    const double write = writing();
    const double multiplying = main_loop(read);
    const double storing = epilogue(write);
    const double per_round = multiplying / rounds;
    double hidden = resident > units ? block_overlap * std::min(storing, per_round) : 0;
    if (spec.tiling.teams > 1) hidden = terms.team_overlap * std::min(storing, (per_round + storing) / 2);
    const double filling =
        first_fill_share * read * std::min(spec.tiling.stages / (rounds * stages_of_split(*this)), 1.0);
    const double work = filling + multiplying + rounds * storing - (rounds - 1) * hidden + exposed_write_share * write;
    return loop.start + slowest(work, read + write);
  }
};

}  // namespace

double products_per_clock(const KernelSpec& spec, const ChipRates& chip) {
  const lacuna_type type = types_of(spec.operands).multiplied;
  if (is_complex(type)) return (type == LACUNA_COMPLEX_F32 ? chip.f32_products : chip.f64_products) / 4;
  if (is_full_precision(spec.operands)) return type == LACUNA_F32 ? chip.f32_products : chip.f64_products;
  return (spec.route == LACUNA_ROUTE_2_4 ? chip.sparse_products : chip.dense_products) *
         (size_of(type) == 1 ? chip.eight_bit_gain : 1);
}

double stages_of_split(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const int64_t units = ceil_div<int64_t>(ceil_div<int64_t>(shape.k, spec.split_unit), splits);
  return std::ceil(std::min<double>(shape.k, units * spec.split_unit) / spec.tiling.tile.k);
}

double runs_of_thread(const KernelSpec& spec) {
  return std::ceil(spec.tiling.tile.m * spec.tiling.tile.n / 8.0 / spec.threads);
}

double staged_shared_bytes(const KernelSpec& spec) {
  const Extents& waves = spec.tiling.waves;
  return (waves.n + 1.0) * spec.a_tile_bytes() + (waves.m + 1.0) * spec.b_tile_bytes();
}

LoopTerms staged_terms(const KernelSpec& spec, const Overheads& overheads) {
  return {.overheads = overheads,
          .shared_bytes = staged_shared_bytes(spec),
          .runs = runs_of_thread(spec),
          .slabs = 1.0 * spec.tiling.tile.m / slab_rows(spec)};
}

double loop_clocks(const Candidate& candidate, const LoopTerms& terms) { return LoopModel{candidate, terms}.clocks(); }

}  // namespace lacuna
