// Checks every element of one batch item for a thirty-second of the reference's work.
//
// Each row of D is cut into blocks of 32 elements. A block's sum under random weights is A's row times the same sum of
// B's columns. Blocks are short so that one wrong element stands out from the rounding of the others. A block that
// strays is compared with the reference, so the threshold can be tight without ever failing a right result.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <vector>

#include "common/output.hpp"
#include "common/patch.hpp"
#include "common/reference.hpp"

namespace lacuna::clients {

// Real types, no activation, no gate, no residual, and alpha and beta on the host.
bool can_project(const HostProduct& product);

class Projection {
 public:
  // The product must outlive this.
  Projection(const HostProduct& product, int64_t item, Norms norms);

  Verdict check(const lacuna_dense& result) const;

 private:
  void add_terms(const lacuna_dense& view, double factor);
  [[nodiscard]] double rounding_noise(lacuna_type type, double block_norm) const;

  const HostProduct* product_;
  int64_t item_;
  int64_t blocks_;  // in a row
  Norms norms_;
  std::vector<double> weights_;
  Doubles sums_;
  // Their product is the noise of accumulation in a block's sum.
  std::vector<double> row_noise_;
  std::vector<double> block_noise_;
};

}  // namespace lacuna::clients
