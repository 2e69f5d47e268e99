#include <cmath>
#include <limits>

#include "kernels/estimate/loop_model.hpp"
#include "kernels/parcels/catalog.hpp"
#include "kernels/parcels/costs.hpp"

namespace lacuna::parcels {

Grid::Grid(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const int64_t all_pieces = shape.n / piece_cols(spec.operands);
  bundles = ceil_div(shape.parcels.parcels, bundle_parcels);
  tiles = ceil_div<int64_t>(shape.n, spec.tiling.tile.n);
  resident = int64_t{unit_blocks(spec.operands)} * device.compute_units;
  // Two lanes take one sector, which leaves more groups for a row while the chip has room for their blocks.
  const bool has_room = shape.parcels.long_rows * all_pieces / 2 <= resident;
  long_lanes = has_room || all_pieces <= 2 ? 2 : parcel_lanes;
  long_tiles = ceil_div<int64_t>(all_pieces, long_lanes);
  long_blocks = shape.parcels.long_rows * long_tiles;
  goes_tile_by_tile = 4.0 * shape.k * shape.n * b_bytes(spec.operands) > device.cache_bytes;
}

namespace {

std::optional<double> estimate_us(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const Grid grid(candidate);
  if (splits != 1 || 1.0 * grid.bundles * grid.tiles + grid.long_blocks > std::numeric_limits<int>::max())
    return std::nullopt;
  const ParcelCounts& counts = shape.parcels;
  const double start = parcels_bundle.on(device);
  const double widening = b_bytes(spec.operands) == 2 ? parcels_widening.on(device) : 1;
  const double wait = widening * parcels_wait.on(device);
  const double row_bytes = 1.0 * shape.n * b_bytes(spec.operands);

  const double rounds = std::max(1.0 * grid.blocks() / grid.resident, 1.0);
  const double waits = rounds * (start + wait * counts.steps * pieces(spec) / parcel_lanes);
  const double longest = start + 2 * wait * counts.longest_row * grid.long_lanes / (team_threads * long_row_loads);
  const double steps = (1.0 * counts.parcels * counts.steps + counts.long_entries) * grid.tiles;
  const double work =
      widening * steps * (parcels_step.on(device) + pieces(spec) * parcels_piece.on(device)) / device.compute_units;

  // If the columns are random, the cache holds its share of a tile of B.
  const double tile_bytes = 1.0 * shape.k * row_bytes / grid.tiles;
  const double missed = parcels_missed.on(device) * std::max(1 - device.cache_bytes / tile_bytes, 0.0);
  const double passes = grid.goes_tile_by_tile ? grid.tiles : 1;
  const double traffic = passes * shape.terms * (4 + size_of(shape.a_type)) +
                         (shape.m + std::min(shape.k, shape.terms) + missed * shape.terms) * row_bytes;
  const double moving = parcels_traffic.on(device) * traffic * device.clock_ghz / device.memory_gbps;
  return (parcels_start.on(device) + slowest(slowest(waits, work, moving), longest)) / (1000 * device.clock_ghz);
}

std::string name(const KernelSpec& spec) {
  return std::string("parcels_") + types_of(spec.operands).name + "_by" + std::to_string(spec.tiling.tile.n);
}

// Only a lane with one piece minds the edge of D.
bool accepts(const KernelSpec& spec, const Shape& shape) {
  return shape.route == LACUNA_ROUTE_CSR && shape.is_bare && shape.terms > 0 && shape.batch == 1 && shape.n < 1 << 28 &&
         shape.n % (pieces(spec) == 1 ? piece_cols(spec.operands) : spec.tiling.tile.n) == 0;
}

int next_splits(const Candidate& /*candidate*/) { return 0; }

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_splits};

}  // namespace lacuna::parcels
