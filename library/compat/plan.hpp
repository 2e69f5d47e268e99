// What a plan holds: no more than the description of a product, since Lacuna chooses its kernel at each call.
#pragma once

#include <hipsparselt/hipsparselt.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "compat/attributes.hpp"
#include "compat/handle.hpp"
#include "compat/matrix.hpp"

namespace lacuna::compat {

// Lacuna's sparse matrix is on the left, so with a structured B these are the matrices of the transposed product.
struct Plan {
  static constexpr Kind kind = plan_kind;
  Matrix sparse;
  Matrix dense;
  Matrix c;
  Matrix d;
  bool transposed;
  Attributes attributes;
};

// Callers save these numbers and read them back, but no kernel depends on them.
struct Selection {
  static constexpr Kind kind = selection_kind;
  std::array<int32_t, HIPSPARSELT_MATMUL_SPLIT_K_BUFFERS + 1> attributes;
};

// From the descriptors as they are now.
Plan plan_of(const hipsparseLtMatmulDescriptor_t* matmul);

// The first part of a workspace: what a handle of Lacuna's would take for itself, so that the same kernels run. The
// sparse matrix's reordered values follow it.
inline size_t kernel_workspace_bytes(bool is_host) { return is_host ? 0 : lacuna_default_options().workspace_bytes; }

// Wraps the arrays for this one product.
void multiply(lacuna_handle handle, const lacuna_2_4& a, const lacuna_dense& b, const lacuna_dense& d,
              const lacuna_epilogue* epilogue);

}  // namespace lacuna::compat
