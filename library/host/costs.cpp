// The host's cost model: a route pays to fetch each value of A, and for each vector of B that it multiplies by one.
#include "host/costs.hpp"

#include "host/blocks.hpp"

namespace lacuna::host {
namespace {

struct Rates {  // in nanoseconds
  double value;
  double vector;
};

Rates rates_of(const Packing& packing) {
  if (packing.route == LACUNA_ROUTE_DENSE) return {0.3, 0.35};
  if (packing.route == LACUNA_ROUTE_2_4) return {0.3, 0.45};
  if (packing.route == LACUNA_ROUTE_BLOCKED_ELL && packing.block_size >= 4) return {0.5, 0.45};
  return {0.8, 0.8};
}

}  // namespace

double estimate_us(const Matrix& matrix, const Packing& packing, int64_t n, const Team& team) {
  double vectors = 0;
  with_sum_type(matrix.type, [&](auto sum) { vectors = static_cast<double>(ceil_div<int64_t>(n, 64 / sizeof sum)); });
  const Rates rates = rates_of(packing);
  const auto terms = static_cast<double>(packing.terms);
  return terms * (rates.value + vectors * rates.vector) / 1000 / team.threads_for(terms * static_cast<double>(n));
}

}  // namespace lacuna::host
