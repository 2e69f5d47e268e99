#include <cmath>

#include "kernels/estimate/loop_model.hpp"
#include "kernels/estimate/occupancy.hpp"
#include "kernels/estimate/realignment.hpp"
#include "kernels/estimate/tiles.hpp"
#include "kernels/stream/catalog.hpp"
#include "kernels/stream/costs.hpp"

namespace lacuna::stream {
namespace {

constexpr int64_t most_threads = int64_t{1} << 31;  // AMD's grids count their threads in 32 bits

// One launch. Every time is in clocks.
struct StreamModel : Candidate {
  const Extents& tile = spec.tiling.tile;
  const Extents& waves = spec.tiling.waves;
  bool pools = pools_loads(spec);
  bool has_cut_k = shape.k % whole_k(spec) != 0;
  bool has_cut_rows = !spec.b_along_k && shape.n % piece_cols(spec) != 0;
  double blocks = 1.0 * blocks_for(shape, spec) * splits;
  double rounds = std::ceil(blocks / resident_blocks(spec, device));
  double a_bytes_per_k = spec.row().bytes(a_bits(spec.operands));
  double b_bytes_per_k = b_bytes(spec.operands);

  // What one block asks of its unit's L1 and shared memory, for each of K. Lanes past an edge load nothing.
  [[nodiscard]] double per_k() const {
    if (pools) return pooled_byte * (waves.n * tile.m * a_bytes_per_k + waves.m * tile.n * b_bytes_per_k);
    const double rows = 1.0 * shape.m / ceil_div<int64_t>(shape.m, tile.m);
    const double cols = 1.0 * shape.n / ceil_div<int64_t>(shape.n, tile.n);
    // A load of values takes four runs from each line, and one of B two.
    const double per_run = a_line * rows / 4 + (spec.b_along_k ? b_line * cols / 2 : 0);
    return (per_run + direct_product * tile.m * tile.n / 4) / run_k(spec.operands) + a_line * rows / slice_k(spec) +
           (spec.b_along_k ? 0 : b_element * cols);
  }

  [[nodiscard]] double on_nvidia() const {
    const double k = std::min(shape.k, split_k(*this));
    const double sums = tile.m * tile.n;
    const double together = std::ceil(blocks / device.compute_units);  // on the fullest unit
    const double work = together * k * per_k() * (has_cut_rows ? cut_rows_cost : 1);
    const double waits = (std::ceil(k / (tile.k * spec.tiling.stages)) - 1) * (pools ? pooled_wait : direct_wait);
    const double busiest_unit = std::hypot(work, rounds * waits + (rounds - 1) * stream_round) +
                                together * sums * (sum_store + (waves.k > 1 ? wave_sum * waves.k : 0));
    const double bytes =
        (shape.m * a_bytes_per_k + shape.n * b_bytes_per_k) * shape.k + 1.0 * shape.m * shape.n * size_of(shape.d_type);
    const double traffic = stream_traffic * bytes * shape.batch * device.clock_ghz / device.memory_gbps;
    const double rare = (has_cut_k ? cut_k : 0) + (has_common_epilogue(shape) ? 0 : general_run * runs_of_thread(spec));
    const double reduction = splits > 1 ? stream_reduction + split_sum * sums * splits : 0;
    return stream_start + slowest(busiest_unit, traffic) + rounds * rare + reduction;
  }

  [[nodiscard]] double on_amd() const {
    AmdLoopTerms terms{.overheads = pools ? amd_pooled_loop : amd_direct_loop,
                       .shared_bytes = pools ? staged_shared_bytes(spec) : 0,
                       .stages_in_flight = 1.0 * spec.tiling.stages,
                       .multiply_factor = 1 + (spec.expands_2_4() ? amd_expansion_columns * waves.n / tile.n : 0),
                       .fetch_factor = pools ? 1 : amd_direct_fetch};
    if (!has_common_epilogue(shape)) terms.overheads.per_run = amd_general_run;
    return loop_clocks(*this, terms) * (has_cut_rows ? amd_cut_rows_cost : 1) + (has_cut_k ? rounds * amd_cut_k : 0);
  }
};

bool fits(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const double tiles =
      std::ceil(1.0 * shape.m / spec.tiling.tile.m) * std::ceil(1.0 * shape.n / spec.tiling.tile.n) * shape.batch;
  if (splits < 1 || tiles * splits * spec.threads > most_threads) return false;
  return splits == 1 || ((splits - 1) * split_k(candidate) < shape.k && 4 * tiles <= counter_bytes &&
                         split_bytes(shape, spec, splits) <= shape.workspace_bytes);
}

std::optional<double> estimate_us(const Candidate& candidate) {
  if (!fits(candidate)) return std::nullopt;
  const StreamModel model{candidate};
  const bool is_amd = candidate.device.facts().vendor == Vendor::amd;
  return (is_amd ? model.on_amd() : model.on_nvidia()) / (1000 * candidate.device.clock_ghz);
}

std::string name(const KernelSpec& spec) { return tile_name("stream", spec); }

bool accepts(const KernelSpec& spec, const Shape& shape) {
  return accepts_copied_tiles(spec, shape) && shape.aligned();
}

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_tile_splits};

}  // namespace lacuna::stream
