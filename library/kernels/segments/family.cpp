#include <cmath>

#include "kernels/estimate/compact.hpp"
#include "kernels/estimate/tiles.hpp"
#include "kernels/segments/catalog.hpp"
#include "kernels/segments/costs.hpp"

namespace lacuna::segments {
namespace {

constexpr int resident_blocks = 4;  // of a unit

std::optional<double> estimate_us(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  if (splits != 1) return std::nullopt;
  const double of_unit =
      std::ceil(std::ceil(1.0 * shape.m / tile_rows) * busy_column_tiles(shape, tile_cols) / device.compute_units);
  const double steps = ceil_div<int64_t>(shape.k, segment_cols);
  const double cols = std::min<int64_t>(shape.n, tile_cols);
  const double work = of_unit * tile_rows * steps * (segment_work.on(device) + cols * segment_column.on(device));
  const double waits = std::ceil(of_unit / resident_blocks) * steps * segment_wait.on(device);
  return (segments_start.on(device) +
          slowest(work, waits, segments_traffic.on(device) * reading_clocks(shape, device))) /
         (1000 * device.clock_ghz);
}

std::string name(const KernelSpec& spec) { return with_format("segments", spec); }

bool accepts(const KernelSpec& spec, const Shape& shape) {
  return spec.route == shape.route && (shape.is_compact() || shape.operation == Operation::multiply_groups);
}

int next_splits(const Candidate& /*candidate*/) { return 0; }

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_splits, multiplies_or_groups, true};

}  // namespace lacuna::segments
