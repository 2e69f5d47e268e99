#include "kernels/estimate/tiles.hpp"
#include "kernels/tiled/catalog.hpp"
#include "kernels/tiled/costs.hpp"

namespace lacuna::tiled {
namespace {

// The other formats' kernels go by the format's tag alone. A chip that also runs its base's kernels marks its own.
std::string name(const KernelSpec& spec) {
  const std::string tag = format_of(spec.route).tag;
  return tile_name(tag.empty() ? "tiled" : tag + (facts_of(spec.chip).base ? "_wide" : ""), spec);
}

LoopTerms terms_of(const Candidate& candidate) {
  const KernelSpec& spec = candidate.spec;
  const bool is_narrow = !is_full_precision(spec.operands);
  const Overheads& narrow_loop = candidate.shape.block_size != 0 ? slots_loop : tiled_loop;
  LoopTerms terms = staged_terms(spec, is_narrow ? narrow_loop : full_precision_loop);
  if (!spec.uses_matrix_cores()) terms.multiply_factor = vector_unit_cost;
  if (!is_narrow) return terms;
  if (!candidate.shape.aligned()) terms.fetch_factor = narrow_cost;
  if (spec.operands == widened) terms.fetch_factor *= widening_cost;
  return terms;
}

AmdLoopTerms amd_terms_of(const Candidate& candidate) {
  const KernelSpec& spec = candidate.spec;
  const double wave_columns = 1.0 * spec.tiling.tile.n / spec.tiling.waves.n;
  const double expansion = spec.expands_2_4() ? amd_expansion_columns / wave_columns : 0;
  return {.overheads = candidate.shape.block_size != 0 ? amd_slots_loop : amd_loop,
          .shared_bytes = staged_shared_bytes(spec),
          .multiply_factor = spec.uses_matrix_cores() ? 1 + expansion : amd_vector_unit_cost,
          .fetch_factor = spec.operands == widened ? amd_widening_cost : 1};
}

std::optional<double> estimate_us(const Candidate& candidate) {
  return candidate.device.facts().vendor == Vendor::amd ? estimate_tiles_us(candidate, amd_terms_of)
                                                        : estimate_tiles_us(candidate, terms_of);
}

}  // namespace

const Family family{catalog_of<Loop>, name, accepts_tiles, estimate_us, next_tile_splits};

}  // namespace lacuna::tiled
