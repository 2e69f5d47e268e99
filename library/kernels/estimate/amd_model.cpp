#include "kernels/estimate/amd_model.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/estimate/amd_costs.hpp"
#include "kernels/estimate/loop_model.hpp"
#include "kernels/estimate/occupancy.hpp"

namespace lacuna {
namespace {

using namespace amd_costs;

constexpr int simds = 4;  // of a unit

double clock_share(const KernelSpec& spec) {
  if (spec.chip != Chip::gfx942 && spec.chip != Chip::gfx950) return other_clock_share;
  const bool is_sparse = spec.route == LACUNA_ROUTE_2_4 && !spec.expands_2_4();
  return (spec.chip == Chip::gfx942 ? gfx942_clock_share : gfx950_clock_share) * (is_sparse ? sparse_clock_share : 1);
}

// One launch. Every time is in clocks at the peak frequency.
struct AmdModel : Candidate {
  const AmdLoopTerms& terms;

  const AmdOverheads& loop = terms.overheads;
  const ChipFacts& chip = device.facts();
  const Extents& tile = spec.tiling.tile;
  double a_bytes_per_k = spec.row().bytes(a_bits(spec.operands));
  double b_element = b_bytes(spec.operands);
  double memory_per_clock = device.memory_gbps / device.clock_ghz;
  double read =
      (shape.m * a_bytes_per_k + shape.n * b_element) * shape.k * shape.batch / memory_per_clock / memory_share;
  double sums = 1.0 * shape.m * shape.n * shape.batch;
  double write = sums * size_of(shape.d_type) / memory_per_clock / write_share;

  // How the blocks fill the device.
  double units = device.compute_units;
  double blocks = 1.0 * blocks_for(shape, spec) * splits;
  double rounds = std::ceil(blocks / resident_blocks(spec, device));
  double together = std::ceil(blocks / units) / rounds;  // on the fullest unit
  double steps = stages_of_split(*this);
  double multiply = 1.0 * tile.m * tile.n * tile.k / products_per_clock(spec, chip.rates);

  // One stage, on its unit's path from L2.
  [[nodiscard]] double fetching() const {
    const double bytes =
        (std::min<double>(shape.m, tile.m) * a_bytes_per_k + std::min<double>(shape.n, tile.n) * b_element) * tile.k;
    return bytes / chip.rates.cache_bytes * std::max(terms.fetch_factor, std::min(blocks / units, 1.0) / cache_share);
  }

  // A block's work, and its pauses, which the other blocks of its unit fill as far as they have work.
  [[nodiscard]] double interleaved(double work, double pauses) const {
    return work + std::hypot((together - 1) * work, pauses);
  }

  // The partial sums go to memory and back, and the last block of each tile goes through the epilogue again.
  [[nodiscard]] double reduction(double instructions) const {
    if (splits == 1) return 0;
    const double partial_sums = sums * splits * accumulator_bytes(spec.operands) / memory_per_clock;
    return split_k_reduction + partial_sums / write_share +
           slowest(instructions + runs_of_thread(spec) * splits * split_read, partial_sums / memory_share);
  }

  // With the units' clock slowed by this factor. The memory's stays as it is.
  [[nodiscard]] double clocks(double slowdown) const {
    const double shared = terms.shared_bytes / chip.rates.shared_bytes;
    const double work = slowdown * slowest(multiply * terms.multiply_factor, shared, fetching());
    const double waiting = slowest(work, memory_latency / terms.stages_in_flight) - work;
    const double pauses = waiting + slowdown * (loop.per_stage + loop.exposed_share * shared);

    // A wave issues an instruction in as many clocks as 16 lanes take.
    const double issue = chip.lanes / 16.0 * std::ceil(1.0 * spec.threads / chip.lanes / simds);
    const double instructions =
        slowdown * runs_of_thread(spec) * loop.per_run * issue * (shape.smooth_activation ? 1.5 : 1);
    const double epilogue = slowest(instructions, write / rounds);

    const double busiest_unit = rounds * interleaved(steps * work, steps * pauses + epilogue);
    return start + memory_latency + slowest(busiest_unit, read + write) + reduction(instructions);
  }

  // Power grows with the cube of the frequency, and with the share of the time in which the matrix cores work.
  [[nodiscard]] double clocks() const {
    const double at_peak = clocks(1);
    const double slowdown = std::cbrt(blocks * steps * multiply / units / at_peak) / clock_share(spec);
    return slowdown > 1 ? clocks(slowdown) : at_peak;
  }
};

}  // namespace

double loop_clocks(const Candidate& candidate, const AmdLoopTerms& terms) {
  return AmdModel{candidate, terms}.clocks();
}

}  // namespace lacuna
