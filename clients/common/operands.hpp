// The operands of a Case. For example:
//
//   const HostOperands host(device, product);
//   const Expected expected = expected_result(device, host);  // once for a case
//   DeviceOperands operands(device, host);
//   require_success(operands.multiply());
//   const Verdict verdict = expected.check(operands.d);       // operands.d.poison() before the next kernel or peer
#pragma once

#include <lacuna/lacuna.h>

#include "common/case.hpp"
#include "common/device.hpp"
#include "common/expected.hpp"
#include "common/matrix.hpp"
#include "common/output.hpp"

namespace lacuna::clients {

// Those that the case does not ask for are absent.
struct EpilogueOperands {
  Matrix c;
  Matrix bias;
  Matrix row_scale;
  Matrix col_scale;
  Matrix scale_d;

  // It points into this object.
  [[nodiscard]] lacuna_epilogue epilogue(const Case& product) const;
};

// The same case and seed give the same data, whatever the number of threads. Padding holds poison.
struct HostOperands {
  HostOperands(Device& device, const Case& requested);

  Case product;
  Matrix a;  // before pruning
  Matrix pruned_a;
  Matrix b;
  EpilogueOperands extras;
};

// Make several to rotate over.
struct DeviceOperands {
  DeviceOperands(Device& device, const HostOperands& host);

  // lacuna_spmm, or lacuna_gemm for Format::dense, into d.
  [[nodiscard]] lacuna_status multiply() const;

  lacuna_handle handle;
  Case product;
  Sparse a;         // null for Format::dense
  Matrix pruned_a;  // dense, for the peers
  Matrix b;
  EpilogueOperands extras;
  Output d;
};

// With the accuracy that the numeric contract gives this device and data. The operands must outlive it.
Expected expected_result(const Device& device, const HostOperands& host, Method method = Method::automatic);

}  // namespace lacuna::clients
