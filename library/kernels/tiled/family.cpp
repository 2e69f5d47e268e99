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
  if (facts_of(spec.chip).vendor == Vendor::nvidia && !candidate.shape.aligned()) terms.fetch_factor = narrow_cost;
  if (spec.operands == widened) terms.fetch_factor *= widening_cost;
  return terms;
}

std::optional<double> estimate_us(const Candidate& candidate) { return estimate_tiles_us(candidate, terms_of); }

}  // namespace

const Family family{catalog_of<Loop>, name, accepts_tiles, estimate_us, next_tile_splits};

}  // namespace lacuna::tiled
