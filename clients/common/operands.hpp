// The operands of a Case. For example:
//
//   const HostOperands host(device, product);
//   const Expected expected = expected_result(device, host);  // once for a case
//   DeviceOperands operands(device, host);
//   check(operands.multiply());
//   const Verdict verdict = expected.check(operands.d);       // operands.d.poison() before the next kernel or peer
#pragma once

#include <lacuna/lacuna.h>

#include <optional>
#include <vector>

#include "common/case.hpp"
#include "common/compact.hpp"
#include "common/csr.hpp"
#include "common/device.hpp"
#include "common/epilogue_operands.hpp"
#include "common/expected.hpp"
#include "common/matrix.hpp"
#include "common/output.hpp"

namespace lacuna::clients {

// The same case and seed give the same data, whatever the number of threads. Padding holds poison, and so does an
// operand that a zero scalar leaves unread.
struct HostOperands {
  HostOperands(Device& device, const Case& requested);

  // The case that gives D and the epilogue's views their shapes. SDDMM's are those of the pattern's values.
  [[nodiscard]] Case result_case() const;

  Case product;          // with A as the sparse operand
  std::vector<Csr> csr;  // a named matrix, or for a reduction each item of A
  Matrix a;              // before pruning; this and the next are absent unless has_dense_a
  Matrix pruned_a;       // of a compact matrix, what its arrays stand for
  CompactArrays compact;
  std::vector<int64_t> ends;     // of a grouped product
  std::optional<Places> places;  // of SDDMM
  Matrix left;                   // its first factor
  Matrix b;
  EpilogueOperands extras;
};

// What differs between the copies that a benchmark rotates over.
struct Arguments {
  lacuna_sparse sparse;
  lacuna_dense dense;  // A without a format, or SDDMM's first factor
  lacuna_dense b;
  lacuna_dense d;
  lacuna_epilogue epilogue;
  void* winners;
};

// Make several to rotate over.
struct DeviceOperands {
  DeviceOperands(Device& device, const HostOperands& host);

  // By the call that the case asks for, into d.
  [[nodiscard]] lacuna_status multiply() const { return multiply(arguments()); }
  [[nodiscard]] Arguments arguments() const;
  // The views that the case has in D's place are added to the epilogue.
  [[nodiscard]] lacuna_status multiply(const Arguments& given) const;
  // Poisons the outputs, and gives D the elements of the views that lie in its place.
  void reset_d(const HostOperands& host);
  // D, and the winners if there are any.
  Verdict judged_by(const Expected& expected) const;

  lacuna_handle handle;
  Case product;
  std::vector<Buffer> a_memory;
  Sparse a;         // empty for Format::dense
  Matrix pruned_a;  // dense, for the peers
  Buffer ends;
  Matrix left;
  Matrix b;
  EpilogueOperands extras;
  Output d;
  std::optional<Output> winners;
};

// A in the case's format, optimised if it says so; null for Format::dense. Arrays that it wraps are added to memory.
Sparse sparse_a(Device& device, const HostOperands& host, std::vector<Buffer>& memory);
// How the library makes that format from a matrix that is pruned already.
lacuna_conversion conversion_of(const Case& product);
void optimize(const Device& device, const Sparse& a, const Case& product);

// Throws LACUNA_OUT_OF_MEMORY if the operands would not fit, before the host fills its memory with them.
void require_room(const Device& device, const Case& product);

// A of a case whose A is the sparse operand, before any pruning.
Matrix random_a(Device& device, const Case& product);

// With the accuracy that the numeric contract gives this device and data. The operands must outlive it.
Expected expected_result(const Device& device, const HostOperands& host, Method method = Method::automatic);

}  // namespace lacuna::clients
