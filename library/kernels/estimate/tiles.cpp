#include "kernels/estimate/tiles.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "kernels/estimate/costs.hpp"
#include "kernels/estimate/occupancy.hpp"
#include "kernels/estimate/realignment.hpp"

namespace lacuna {
namespace {

constexpr int64_t largest_extent = int64_t{1} << 30;

// The loop walks through the slots of blocked-ELL as if they were K.
int64_t walked_k(const Shape& shape) { return shape.block_size != 0 ? shape.terms / shape.m : shape.k; }

bool fits(const KernelSpec& spec, const Shape& shape, int splits) {
  const Extents& tile = spec.tiling.tile;
  const int64_t tiles = ceil_div<int64_t>(shape.m, tile.m) * ceil_div<int64_t>(shape.n, tile.n) * shape.batch;
  const int64_t units = ceil_div<int64_t>(shape.k, spec.split_unit);
  // The scheduler counts in 31 bits.
  if (std::max(tiles, units) > std::numeric_limits<int>::max()) return false;
  return splits == 1 ||
         (splits > 1 && splits <= units && spec.cluster() == 1 && tiles * spec.counters_per_tile * 4 <= counter_bytes &&
          split_bytes(shape, spec, splits) <= shape.workspace_bytes);
}

template <class Terms>
std::optional<double> walked_us(const Candidate& candidate, Terms (*terms_of)(const Candidate&)) {
  Shape shape = candidate.shape;
  shape.k = walked_k(shape);
  const Candidate walked{candidate.spec, shape, candidate.splits, candidate.device};
  if (!fits(walked.spec, shape, walked.splits)) return std::nullopt;
  return loop_clocks(walked, terms_of(walked)) / (1000 * walked.device.clock_ghz);
}

}  // namespace

std::string with_format(const std::string& family, const KernelSpec& spec) {
  const std::string tag = format_of(spec.route).tag;
  return tag.empty() ? family : family + '_' + tag;
}

std::string tile_name(const std::string& prefix, KernelSpec spec, const std::string& detail) {
  // A name speaks of the caller's product.
  Extents& tile = spec.tiling.tile;
  if (spec.swapped) {
    std::swap(tile.m, tile.n);
    std::swap(spec.a_along_k, spec.b_along_k);
  }
  std::string name = prefix + '_' + types_of(spec.operands).name + '_' + std::to_string(tile.m) + 'x' +
                     std::to_string(tile.n) + 'x' + std::to_string(tile.k) + detail;
  if (is_full_precision(spec.operands)) return name;
  name += '_';
  if (spec.route == LACUNA_ROUTE_DENSE) name += spec.a_along_k ? 'k' : 'm';
  return name + (spec.b_along_k ? 'k' : 'n');
}

bool accepts_tiles(const KernelSpec& spec, const Shape& shape) {
  if (spec.route != shape.route) return false;
  const bool is_its_layout = spec.a_along_k == shape.a_along_k && spec.b_along_k == shape.b_along_k;
  if (!is_its_layout && !is_full_precision(spec.operands)) return false;
  // A tile lies within one row of blocks, so it serves the block sizes that its height divides.
  return spec.route != LACUNA_ROUTE_BLOCKED_ELL ||
         (shape.block_size != 0 && shape.block_size % spec.tiling.tile.m == 0 && walked_k(shape) > 0 &&
          walked_k(shape) < largest_extent);
}

bool accepts_copied_tiles(const KernelSpec& spec, const Shape& shape) {
  return accepts_tiles(spec, shape) && shape.k > 0 && (shape.m | shape.n | shape.k | shape.batch) < largest_extent;
}

int next_tile_splits(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  // More splits only help while they find idle compute units.
  if (blocks_for(shape, spec) * splits >= 2 * device.compute_units) return 0;
  for (const int more : {2, 3, 4, 6, 8, 12, 16, 24, 32}) {
    if (more > splits) return more;
  }
  return 0;
}

std::optional<double> estimate_tiles_us(const Candidate& candidate, TermsOf terms_of) {
  return walked_us(candidate, terms_of);
}

std::optional<double> estimate_tiles_us(const Candidate& candidate, AmdTermsOf terms_of) {
  return walked_us(candidate, terms_of);
}

std::optional<double> estimate_realigned_us(const Candidate& candidate, EstimateUs aligned_us) {
  const auto& [spec, shape, splits, device] = candidate;
  if (shape.aligned()) return aligned_us(candidate);
  const auto plan = fits(spec, shape, splits) ? realignment_of(shape, spec, splits) : std::nullopt;
  if (!plan) return std::nullopt;

  Shape aligned = shape;
  aligned.n = plan->pass_cols;
  aligned.values_aligned = aligned.positions_aligned = aligned.b_aligned = true;
  aligned.b_on_cache_lines = shape.b_on_cache_lines || !shape.b_aligned;
  const std::optional<double> pass_us = aligned_us({spec, aligned, splits, device});
  if (!pass_us) return std::nullopt;
  const double passes = ceil_div(shape.n, aligned.n);
  const double copied = plan->values_bytes + plan->positions_bytes + passes * plan->b_bytes;
  const double copying = passes * costs::realign_start + copied / (costs::realign_per_clock * device.compute_units);
  return passes * *pass_us + copying / (1000 * device.clock_ghz);
}

}  // namespace lacuna
