// The reference for chosen rows and columns of one batch item.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <vector>

#include "common/output.hpp"
#include "common/reference.hpp"

namespace lacuna::clients {

// Ascending, without repeats.
using Indices = std::vector<int64_t>;
Indices index_range(int64_t first, int64_t end);

// Of A's rows and B's columns in one batch item.
struct Norms {
  std::vector<double> rows;
  std::vector<double> cols;
};
// Zeros where accumulation is exact, A is in CSR or the product is sampled, which spares a pass over the operands.
Norms operand_norms(const HostProduct& product, int64_t item);

class Patch {
 public:
  Patch(const HostProduct& product, int64_t item, const Norms& norms, Indices rows, Indices cols);

  // An element is right if some value within the error of its estimate rounds to it.
  Verdict check(const lacuna_dense& result) const;

 private:
  // Each leaves the sums, and the bounds on their errors.
  void multiply_dense(const HostProduct& product, const Norms& norms);
  void multiply_csr(const HostProduct& product);
  void multiply_at_places(const HostProduct& product);
  void allocate_sums(const HostProduct& product);
  void keep(int64_t at, const Estimate& estimate);

  int64_t item_;
  Indices rows_;
  Indices cols_;
  Doubles real_;
  Doubles imag_;  // null for a real product
  Doubles errors_;
};

}  // namespace lacuna::clients
