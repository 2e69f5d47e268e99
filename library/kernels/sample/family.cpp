#include <bit>
#include <limits>

#include "kernels/estimate/loop_model.hpp"
#include "kernels/sample/catalog.hpp"
#include "kernels/sample/costs.hpp"

namespace lacuna::sample {
namespace {

constexpr int chunk = 16;
constexpr double sector_bytes = 32;  // the least that a load takes from L2
constexpr int most_turns = 8;
constexpr int64_t checked_rows = 16 * team_threads;  // whose offsets a block checks, at most
constexpr int least_tiled_block = 8;
constexpr double most_blocks = std::numeric_limits<int>::max();

bool loads_chunks(const Shape& shape, Operands operands) {
  return shape.left_along_k && shape.b_along_k && shape.left_aligned && shape.b_aligned &&
         shape.k * b_bytes(operands) % chunk == 0;
}

double loads_along_k(const Shape& shape, Operands operands) {
  return loads_chunks(shape, operands) ? 1.0 * shape.k * b_bytes(operands) / chunk : 1.0 * shape.k;
}

}  // namespace

EntryShares entry_shares(const Shape& shape, Operands operands, const DeviceTraits& device) {
  const double loads = loads_along_k(shape, operands);
  const double resident = entry_blocks * device.compute_units;
  const double entries = 1.0 * shape.terms * shape.batch;
  // Eight lanes take a whole cache line. More have more sums to add up, but make more blocks of a small product.
  EntryShares plan{.lanes = loads > 4 ? 8 : 4};
  while (plan.lanes < most_lanes && plan.lanes < loads &&
         (entries / plan.share < 2 * resident || loads > 4 * plan.lanes)) {
    plan.lanes *= 2;
    plan.share = team_threads / plan.lanes * group_entries;
  }
  // Only the first turn has to search for its row.
  plan.turns = static_cast<int>(std::clamp(entries / plan.share / (8 * resident), 1.0, 1.0 * most_turns));
  plan.blocks = std::max(ceil_div<int64_t>(shape.terms, plan.share * plan.turns), ceil_div(shape.m, checked_rows));
  return plan;
}

TileGrid tile_grid(const Shape& shape) {
  const bool has_slots = shape.route == LACUNA_ROUTE_BLOCKED_ELL;
  const int64_t band_rows = has_slots ? shape.block_size : shape.m;
  const int64_t band_tiles = ceil_div<int64_t>(std::min(band_rows, shape.m), tile_rows);
  return {.band_rows = band_rows,
          .band_tiles = band_tiles,
          .down = ceil_div(shape.m, band_rows) * band_tiles,
          .across = ceil_div<int64_t>(has_slots ? shape.terms / shape.m : shape.n, tile_cols)};
}

namespace {

std::optional<double> clocks_by_entries(const Candidate& candidate) {
  const Shape& shape = candidate.shape;
  const DeviceTraits& device = candidate.device;
  const Operands operands = candidate.spec.operands;
  const EntryShares plan = entry_shares(shape, operands, device);
  const double blocks = 1.0 * plan.blocks * shape.batch;
  if (blocks > most_blocks) return std::nullopt;

  const double steps =
      std::ceil(loads_along_k(shape, operands) / plan.lanes) * plan.share * plan.lanes / (run_entries * team_threads);
  const double waits = std::ceil(blocks / (entry_blocks * device.compute_units)) * plan.turns *
                       (sample_turn.on(device) + steps * sample_step.on(device));
  // Across K, each element comes in a sector of its own.
  const auto element_bytes = [&](bool along_k) { return along_k ? b_bytes(operands) : sector_bytes; };
  const double fetched = 1.0 * shape.batch * shape.k *
                         (shape.terms * element_bytes(shape.b_along_k) +
                          std::min(shape.terms, shape.m + plan.blocks) * element_bytes(shape.left_along_k));
  const double units = std::min<double>(blocks, device.compute_units);
  return slowest(waits, sample_fetch.on(device) * fetched / units / device.facts().rates.cache_bytes);
}

std::optional<double> clocks_by_tiles(const Candidate& candidate) {
  const Shape& shape = candidate.shape;
  const DeviceTraits& device = candidate.device;
  const KernelSpec& spec = candidate.spec;
  const TileGrid grid = tile_grid(shape);
  const double tiles = 1.0 * grid.down * grid.across * shape.batch;
  if (tiles > most_blocks) return std::nullopt;

  const ChipRates& chip = device.facts().rates;
  const int depth = spec.tiling.tile.k;
  const double multiply = sample_multiply.on(device) * tile_rows * tile_cols * depth / products_per_clock(spec, chip);
  const double lines = std::min<double>(grid.band_rows, tile_rows) + tile_cols;
  const double fetch = sample_fetch.on(device) * lines * stage_line_bytes / chip.cache_bytes;
  const double of_unit = std::ceil(tiles / device.compute_units);
  const double rounds = std::ceil(of_unit / spec.tiling.blocks);
  const double whole = shape.left_aligned && shape.b_aligned ? std::floor(1.0 * shape.k / depth) : 0;
  const double stages = whole + sample_by_elements.on(device) * (std::ceil(1.0 * shape.k / depth) - whole);
  return stages * slowest(rounds * sample_stage.on(device), of_unit * multiply, of_unit * fetch) +
         rounds * sample_epilogue.on(device);
}

std::optional<double> estimate_us(const Candidate& candidate) {
  if (candidate.splits != 1) return std::nullopt;
  const std::optional<double> clocks =
      has_tiles(candidate.spec) ? clocks_by_tiles(candidate) : clocks_by_entries(candidate);
  if (!clocks) return std::nullopt;
  return (sample_start.on(candidate.device) + *clocks) / (1000 * candidate.device.clock_ghz);
}

std::string name(const KernelSpec& spec) {
  const auto& [m, n, k] = spec.tiling.tile;
  const std::string stem = std::string("sample_") + types_of(spec.operands).name;
  return has_tiles(spec) ? stem + "_" + std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k) : stem;
}

bool accepts(const KernelSpec& spec, const Shape& shape) {
  return !has_tiles(spec) || shape.route == LACUNA_ROUTE_2_4 || shape.block_size >= least_tiled_block;
}

int next_splits(const Candidate& /*candidate*/) { return 0; }

bool carries_out(Operation operation) { return operation == Operation::sample; }

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_splits, carries_out};

}  // namespace lacuna::sample
