// The host's cost model: a route pays to fetch each value of A, and for each 64 bytes of sums that it adds it to.
#include "host/costs.hpp"

#include <algorithm>
#include <cmath>

#include "host/blocks.hpp"
#include "host/products.hpp"

namespace lacuna::host {
namespace {

// All rates are nanoseconds on one core of a Zen 4. Only their ratios choose a route.
struct Rates {
  double value;
  double vector;
};

constexpr double per_complex_column = 1.6;  // the sparse kernels have no complex vectors
constexpr double per_thin_2_4_value = 0.15;
constexpr double per_thin_2_4_column = 0.06;
constexpr double per_padding_value = 0.2;
constexpr double per_vector_of_d = 1;
constexpr double per_unpacked_value = 1;

Rates rates_of(const Packing& packing, bool real) {
  if (packing.route == LACUNA_ROUTE_DENSE) return real ? Rates{0.12, 0.45} : Rates{0.7, 0.9};
  if (packing.route == LACUNA_ROUTE_2_4) return {0.7, 0.75};
  if (packing.route == LACUNA_ROUTE_CSR) return {0.8, 0.95};
  // Four rows of a block share each load of B.
  return {0.1 + 4 / static_cast<double>(packing.block_size), packing.block_size >= 4 ? 0.52 : 1.2};
}

template <class T>
double nanoseconds_per_term(const Packing& packing, double cols, bool thin) {
  const Rates rates = rates_of(packing, is_real<T>);
  const double vectors = cols * sizeof(T) / 64;
  if (packing.route == LACUNA_ROUTE_DENSE) return rates.value + rates.vector * vectors;
  if (packing.route == LACUNA_ROUTE_2_4 && thin && sizeof(T) == 4) {
    return per_thin_2_4_value + per_thin_2_4_column * cols;
  }
  return rates.value + (is_real<T> ? rates.vector * std::ceil(vectors) : per_complex_column * cols);
}

}  // namespace

double estimate_us(const Matrix& matrix, const Packing& packing, int64_t n) {
  if (packing.route == LACUNA_ROUTE_BITMAP) {
    const int64_t elements = matrix.extents.batch * matrix.extents.rows * matrix.extents.cols;
    return per_unpacked_value * static_cast<double>(packing.terms) / 1000 +
           estimate_us(matrix, {LACUNA_ROUTE_DENSE, elements}, n);
  }
  const auto terms = static_cast<double>(packing.terms);
  const auto rows = static_cast<double>(matrix.extents.rows * matrix.extents.batch);
  const auto cols = static_cast<double>(n);
  // Charging for the padding keeps one long row of blocks from making a huge copy look free.
  const double padded = rows * static_cast<double>(packing.width * packing.block_size);
  double nanoseconds = per_padding_value * std::max(padded - terms, 0.0);
  with_accumulator_type(matrix.type, [&]<class T>(T) {
    nanoseconds += terms * nanoseconds_per_term<T>(packing, cols, is_thin(n, matrix.extents.cols));
    nanoseconds += rows * per_vector_of_d * std::ceil(cols * sizeof(T) / 64);
  });
  return nanoseconds / 1000;
}

}  // namespace lacuna::host
