#include <numeric>

#include "kernels/estimate/costs.hpp"
#include "kernels/estimate/occupancy.hpp"
#include "kernels/estimate/tiles.hpp"
#include "kernels/hopper/catalog.hpp"
#include "kernels/hopper/costs.hpp"

namespace lacuna::hopper {
namespace {

std::string name(const KernelSpec& spec) {
  std::string detail = (spec.tiling.teams > 1 ? "_turns" : "_ring") + std::to_string(spec.tiling.stages);
  if (spec.cluster() > 1) detail += spec.multicast == Multicast::a ? "_sharea" : "_shareb";
  return tile_name(with_format("hopper", spec), spec, detail);
}

// TMA cannot leave out the part of a block that lies past A's edge, and that part may hold anything.
bool accepts(const KernelSpec& spec, const Shape& shape) {
  if (spec.has_codes() && (shape.k % part_k != 0 || int64_t{1} << shape.group_bits < part_k || shape.scale_bytes != 2 ||
                           !shape.aligned())) {
    return false;
  }
  return accepts_copied_tiles(spec, shape) &&
         (shape.block_size == 0 || (shape.k % spec.tiling.tile.k == 0 && shape.aligned()));
}

LoopTerms terms_of(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const Extents& tile = spec.tiling.tile;
  const double runs = std::ceil(tile.m * tile.n / 8.0 / (128 * spec.tiling.waves.m));
  // TMA is slow to fill the part of a line that a thin dense operand lacks.
  const bool is_dense = spec.route == LACUNA_ROUTE_DENSE;
  const auto cut = [&](int64_t extent) { return is_dense && extent < 32 ? cut_line_bytes / extent : 0; };
  LoopTerms terms{.overheads = spec.route == LACUNA_ROUTE_2_4 ? hopper_loop : dense_hopper_loop,
                  .shared_bytes = spec.a_tile_bytes() + tile.m / 64.0 * spec.b_tile_bytes(),
                  .runs = runs,
                  .slabs = 16 * runs / std::gcd(tile.n, box_cols(spec)),
                  .team_overlap = shape.smooth_activation ? smooth_overlap : team_overlap,
                  .stage_extra = is_fp8(shape.a_type) ? promotion_wait * tile.m / 64 : 0,
                  .multiply_factor = is_fp8(shape.a_type) ? promotion_cost : 1,
                  .a = {tile.m / 64.0, cut(shape.m)},
                  .b = {std::floor(1.0 * tile.n * b_bytes(spec.operands) / panel_line_bytes(spec)), cut(shape.n)}};
  if (spec.has_codes()) {
    terms.overheads = coded_hopper_loop;
    const double decoding = a_bits(spec.operands) == 4 ? decoding_nibbles : decoding_bytes;
    terms.stage_extra =
        decoding * tile.m * tile.k / (64 * part_k) + coded_warpgroup * spec.tiling.waves.m * spec.tiling.waves.k;
    terms.overheads.per_stage += decoding * coded_latency / spec.tiling.waves.k;
  }
  if (spec.route == LACUNA_ROUTE_2_4 && !spec.has_codes()) {
    const double sharers = std::min(1.0 * shape.n / tile.n, device.compute_units / std::ceil(1.0 * shape.m / tile.m));
    terms.overheads.start += positions_queue * sharers;
  }
  if (splits == 1 && shape.register_epilogue) {
    const double activation = shape.smooth_activation ? smooth_cost : 1;
    terms.register_epilogue =
        runs / 8 * size_of(shape.d_type) * register_box * (shape.d_aligned ? activation : ragged_cost);
  }
  if (splits > 1 && !spec.has_codes()) {
    terms.overheads.per_tile += split_run * runs;
    terms.fetch_factor = split_traffic;
  }
  if (spec.cluster() > 1) {
    terms.overheads.start += cluster_start;
    terms.overheads.per_stage += cluster_stage;
    (spec.multicast == Multicast::a ? terms.a : terms.b).share = multicast_share;
  }
  return terms;
}

std::optional<double> estimate_us(const Candidate& candidate) {
  return estimate_realigned_us(candidate, [](const Candidate& pass) { return estimate_tiles_us(pass, terms_of); });
}

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_tile_splits};

}  // namespace lacuna::hopper
