// The reference: a dense product in f64 by CBLAS, and the epilogue, each with a bound on the error that it may show.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "common/csr.hpp"
#include "common/numbers.hpp"
#include "common/output.hpp"
#include "common/places.hpp"

namespace lacuna::clients {

enum class Accumulation : uint8_t {
  exact,      // int8, or small integers in any type
  f32,        // rounded or truncated
  f64,        // rounded
  hopper_fp8  // about 14 bits within each 128 of K, then f32
};

// Every view is on the host. A is dense: for a sparse product, the pruned matrix.
struct HostProduct {
  lacuna_dense a;
  lacuna_dense b;
  int64_t batch;
  lacuna_epilogue epilogue;
  Accumulation accumulation;
  std::span<const Csr> csr{};                // A of every item or of each, in which case the view needs only its shape
  lacuna_reduce reduce = LACUNA_REDUCE_SUM;  // any other needs csr
  const Places* places = nullptr;            // the only ones that SDDMM computes
  std::span<const int64_t> ends{};           // of a grouped product
  const lacuna_dense* initial_d = nullptr;   // what its later columns must still hold; poison if null

  // Of the result.
  [[nodiscard]] int64_t rows() const { return places != nullptr ? places->rows : a.rows; }
  [[nodiscard]] int64_t cols() const { return places != nullptr ? places->cols : b.cols; }
};

// A right result, before it is rounded to the output's type, lies within error of value.
struct Estimate {
  Complex value;
  double error = 0;
};

// Unlike a vector it starts uninitialised, so its pages are first touched by the threads that fill it.
using Doubles = std::unique_ptr<double[]>;
Doubles uninitialised_doubles(int64_t count);

// The real (0) or imaginary (1) parts of a complex view, never conjugated; a real view itself.
lacuna_dense part_of(const lacuna_dense& view, int64_t part);
// One batch item of a product of real views, row-major. It converts a tile at a time.
Doubles real_product(const lacuna_dense& a, const lacuna_dense& b, int64_t item);
// The Euclidean norm of each row of one batch item.
std::vector<double> row_norms(const lacuna_dense& view, int64_t item);

// The error of a sum of k products, as a share of the norm of A's row times that of B's column.
double accumulation_error(Accumulation accumulation, int64_t k);

// Some elements of one row of a product whose A is in CSR, before the epilogue.
std::vector<Estimate> reduce_row(const HostProduct& product, int64_t item, int64_t row,
                                 const std::vector<int64_t>& cols);
// Whether each element of a view on the host names the first entry whose term is the greatest, or the least.
Verdict judge_winners(const HostProduct& product, const lacuna_dense& winners);
// One element of SDDMM's result, before the epilogue.
Estimate sample_at(const HostProduct& product, int64_t item, const Place& place);

// The relative error of one step of the epilogue.
double epilogue_roundoff(const HostProduct& product);
// The epilogue of one element, whose product of A and B is sum.
Estimate apply_epilogue(const HostProduct& product, int64_t item, int64_t row, int64_t col, const Estimate& sum);

}  // namespace lacuna::clients
