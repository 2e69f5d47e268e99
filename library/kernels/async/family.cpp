#include "kernels/async/catalog.hpp"
#include "kernels/async/costs.hpp"
#include "kernels/estimate/tiles.hpp"

namespace lacuna::async {
namespace {

std::string name(const KernelSpec& spec) { return tile_name(with_format("async", spec), spec); }

LoopTerms terms_of(const Candidate& candidate) {
  return staged_terms(candidate.spec, candidate.spec.route == LACUNA_ROUTE_2_4 ? async_loop : dense_async_loop);
}

std::optional<double> estimate_us(const Candidate& candidate) {
  return estimate_realigned_us(candidate, [](const Candidate& pass) { return estimate_tiles_us(pass, terms_of); });
}

}  // namespace

const Family family{catalog_of<Loop>, name, accepts_copied_tiles, estimate_us, next_tile_splits};

}  // namespace lacuna::async
