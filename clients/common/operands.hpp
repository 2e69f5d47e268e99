// The operands of a Case. For example:
//
//   const HostOperands host(device, product);
//   const Expected expected = expected_result(device, host);  // once for a case
//   DeviceOperands operands(device, host);
//   check(operands.multiply());
//   const Verdict verdict = expected.check(operands.d);       // operands.d.poison() before the next kernel or peer
#pragma once

#include <lacuna/lacuna.h>

#include "common/case.hpp"
#include "common/csr.hpp"
#include "common/device.hpp"
#include "common/expected.hpp"
#include "common/matrix.hpp"
#include "common/output.hpp"

namespace lacuna::clients {

// Those that the case does not ask for are absent.
struct EpilogueOperands {
  Matrix c;
  Matrix alpha;
  Matrix beta;
  Matrix bias;
  Matrix row_scale;
  Matrix col_scale;
  Matrix scale_d;

  // It points into this object.
  [[nodiscard]] lacuna_epilogue epilogue(const Case& product) const;
};

// The same case and seed give the same data, whatever the number of threads. Padding holds poison, and so does an
// operand that a zero scalar leaves unread.
struct HostOperands {
  HostOperands(Device& device, const Case& requested);

  Case product;            // with A as the sparse operand
  std::optional<Csr> csr;  // of a named matrix
  Matrix a;                // before pruning; this and the next are absent unless has_dense_a
  Matrix pruned_a;
  Matrix b;
  EpilogueOperands extras;
};

// Make several to rotate over.
struct DeviceOperands {
  DeviceOperands(Device& device, const HostOperands& host);

  // lacuna_spmm, or lacuna_gemm for Format::dense, into d.
  [[nodiscard]] lacuna_status multiply() const;
  // Poisons D, and gives it C's elements if the product is in place.
  void reset_d(const HostOperands& host);

  lacuna_handle handle;
  Case product;
  Sparse a;         // empty for Format::dense
  Matrix pruned_a;  // dense, for the peers
  Matrix b;
  EpilogueOperands extras;
  Output d;
};

// A in the case's format, optimised if it says so; null for Format::dense.
Sparse sparse_a(Device& device, const HostOperands& host);
void optimize(const Device& device, const Sparse& a, const Case& product);

// Throws LACUNA_OUT_OF_MEMORY if the operands would not fit, before the host fills its memory with them.
void require_room(const Device& device, const Case& product);

// A of a case whose A is the sparse operand, before any pruning.
Matrix random_a(Device& device, const Case& product);

// With the accuracy that the numeric contract gives this device and data. The operands must outlive it.
Expected expected_result(const Device& device, const HostOperands& host, Method method = Method::automatic);

}  // namespace lacuna::clients
