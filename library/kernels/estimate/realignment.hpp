// NVIDIA's copy engines take aligned lines only, and its loads of unaligned ones are slow. So an unaligned operand may
// first be copied into the workspace, behind the partial sums of split K.
#pragma once

#include <optional>

#include "kernels/family.hpp"

namespace lacuna {

// The sizes of the copies; 0 for an operand that is aligned.
struct Realignment {
  int64_t offset = 0;  // in the workspace
  int64_t values_bytes = 0;
  int64_t positions_bytes = 0;
  int64_t b_bytes = 0;
  int64_t pass_cols = 0;  // a B that does not fit is multiplied so many columns at a time
};

// The workspace that the counters and the partial sums of split K take.
int64_t split_bytes(const Shape& shape, const KernelSpec& spec, int splits);

// Empty if the workspace is too small.
std::optional<Realignment> realignment_of(const Shape& shape, const KernelSpec& spec, int splits);

}  // namespace lacuna
