#include "kernels/estimate/tiles.hpp"
#include "kernels/paced/catalog.hpp"
#include "kernels/paced/costs.hpp"

namespace lacuna::paced {
namespace {

std::string name(const KernelSpec& spec) {
  return tile_name(with_format("paced", spec), spec, spec.staggered ? "_staggered" : "");
}

bool accepts(const KernelSpec& spec, const Shape& shape) {
  const auto has_whole_chunks = [](bool along_k, int64_t lines) { return along_k || lines % 8 == 0; };
  return accepts_copied_tiles(spec, shape) && shape.aligned() && shape.has_short_strips && shape.k % k_multiple == 0 &&
         has_whole_chunks(shape.a_along_k, shape.m) && has_whole_chunks(shape.b_along_k, shape.n);
}

AmdLoopTerms terms_of(const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const auto& [tile, waves, stages, blocks, teams] = spec.tiling;
  AmdLoopTerms terms{.overheads = paced_loop,
                     .shared_bytes = (waves.n + 1.0) * a_stage_bytes(spec) + (waves.m + 1.0) * spec.b_tile_bytes(),
                     .stages_in_flight = device.facts().loads_into_lds ? stages - 1.0 : 1};
  if (!shape.register_epilogue || !shape.d_aligned) terms.overheads.per_run = amd_general_run;
  return terms;
}

// No model sees whether strides crowd a channel of memory, so only tuning chooses a staggered kernel.
std::optional<double> estimate_us(const Candidate& candidate) {
  if (candidate.splits != 1) return std::nullopt;
  const std::optional<double> us = estimate_tiles_us(candidate, terms_of);
  return us && candidate.spec.staggered ? *us * 1.01 : us;
}

// A product that needs a split of K to fill the chip is better served by smaller tiles.
int next_splits(const Candidate& /*candidate*/) { return 0; }

}  // namespace

const Family family{catalog_of<Loop>, name, accepts, estimate_us, next_splits};

}  // namespace lacuna::paced
