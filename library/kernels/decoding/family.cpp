#include <cmath>

#include "kernels/decoding/catalog.hpp"
#include "kernels/decoding/costs.hpp"
#include "kernels/estimate/compact.hpp"
#include "kernels/estimate/occupancy.hpp"
#include "kernels/estimate/tiles.hpp"

namespace lacuna::decoding {

Plan::Plan(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const Extents& tile = spec.tiling.tile;
  const bool is_grouped = shape.operation == Operation::multiply_groups;
  const int64_t items = is_grouped ? 1 : shape.batch;
  tile_cols = column_slots(shape, tile.n);
  const double across = busy_column_tiles(shape, tile.n) * splits;
  const double of_unit = std::ceil(ceil_div<int64_t>(shape.m, tile.m) * across / device.compute_units);
  const auto down = static_cast<int64_t>(of_unit * device.compute_units / across + 1e-6);
  tile_m = is_grouped ? tile.m : round_up<int>(ceil_div(shape.m, down), tile.m / spec.tiling.waves.m);
  tile_rows = ceil_div<int64_t>(shape.m, tile_m);
  tiles = tile_rows * tile_cols * items;
  split_k = round_up<int64_t>(ceil_div<int64_t>(shape.k, splits), spec.split_unit);
  b_offset = counter_bytes + (splits == 1 ? 0 : tiles * splits * tile.m * tile.n * accumulator_bytes(spec.operands));
  b_bytes = shape.b_along_k && shape.b_aligned ? 0 : items * shape.n * padded_line_bytes(2 * shape.k);
}

namespace {

constexpr int64_t largest_extent = int64_t{1} << 29;
constexpr int64_t most_threads = int64_t{1} << 31;  // AMD's grids count their threads in 32 bits

// Of a unit, for each 1,024 elements of A.
double decoding_cost(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const int bits = a_bits(spec.operands);
  const double columns = decoding_column.on(device) * spec.tiling.tile.n;
  if (is_bitmap(spec)) {
    const double bytes = bits / 8.0 * shape.terms / shape.m / shape.k;
    return (bits == 16 ? spread_halves : spread_bytes).on(device) + spread_stored.on(device) * bytes + 2 * columns;
  }
  const double of_codes = (bits == 4 ? decode_nibbles : decode_bytes).on(device);
  return (bits == 16 ? decode_plain.on(device) : of_codes) + columns + (spec.expands_2_4() ? spread_2_4.on(device) : 0);
}

double clocks(const Candidate& candidate, const Plan& plan) {
  const auto& [spec, shape, splits, device] = candidate;
  const auto& [tile, waves, stages, blocks_of_unit, teams] = spec.tiling;
  const double blocks = 1.0 * plan.tile_rows * busy_column_tiles(shape, tile.n) * splits;
  const double rounds = std::ceil(blocks / resident_blocks(spec, device));
  const double k = std::min(shape.k, plan.split_k);
  const double of_row = k / 1024 * decoding_cost(candidate);
  const double b_rows = decoding_b_rows.on(device) * std::min<double>(shape.n, tile.n);
  // A wave waits for its own instructions, so a unit needs many waves to be kept busy.
  const double work = slowest(std::ceil(blocks / device.compute_units) * (plan.tile_m + b_rows) * of_row,
                              rounds * decoding_alone.on(device) * of_row * tile.m / waves.m / waves.k);
  const double turns = std::ceil(k / waves.k / slice_k(spec) / stages) + (is_bitmap(spec) ? 1 : 0);
  const double waits = (rounds * turns - 1) * decoding_wait.on(device);
  const double traffic = decoding_traffic.on(device) * reading_clocks(shape, device);
  const double reduction =
      splits > 1 ? decoding_reduction.on(device) + decoding_split_sum.on(device) * tile.m * tile.n * splits : 0;
  const double copy = plan.b_bytes > 0 ? decoding_copy.on(device) + 1.0 * plan.b_bytes / device.compute_units : 0;
  return decoding_start.on(device) + slowest(work, waits, traffic) + reduction + copy;
}

std::optional<double> estimate_us(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  if (splits < 1 || splits > shape.k) return std::nullopt;
  const Plan plan(candidate);
  const bool needs_workspace = splits > 1 || plan.b_bytes > 0;
  if (1.0 * plan.tiles * splits * spec.threads > most_threads ||
      (splits > 1 && ((splits - 1) * plan.split_k >= shape.k || 4 * plan.tiles > counter_bytes)) ||
      (needs_workspace && plan.b_offset + plan.b_bytes > std::min(shape.workspace_bytes, 4 * largest_extent))) {
    return std::nullopt;
  }
  return clocks(candidate, plan) / (1000 * device.clock_ghz);
}

std::string name(const KernelSpec& spec) { return tile_name(with_format("decoding", spec), spec); }

bool accepts(const KernelSpec& spec, const Shape& shape) {
  return spec.route == shape.route && (shape.is_compact() || shape.operation == Operation::multiply_groups) &&
         shape.k > 0 && shape.k % whole_k == 0 && (shape.m | shape.n | shape.k | shape.batch) < largest_extent &&
         shape.values_aligned && shape.positions_aligned &&
         (shape.scale_bytes <= 2 || int64_t{1} << shape.group_bits > smallest_group);
}

// Each split takes whole segments, so only some numbers of them can occur.
int next_splits(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const double blocks = std::ceil(1.0 * shape.m / spec.tiling.tile.m) * busy_column_tiles(shape, spec.tiling.tile.n);
  if (blocks * splits >= 2 * resident_blocks(spec, device)) return 0;
  const int64_t units = ceil_div<int64_t>(shape.k, spec.split_unit);
  for (int64_t wanted = splits + 1 + splits / 4; wanted <= units; ++wanted) {
    const int64_t more = ceil_div(units, ceil_div(units, wanted));
    if (more > splits) return static_cast<int>(more);
  }
  return 0;
}

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_splits, multiplies_or_groups, true};

}  // namespace lacuna::decoding
