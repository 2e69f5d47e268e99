// A shard of a sparse tensor: read, checked, and wrapped on a device.
#pragma once

#include <vector>

#include "io/device.hpp"
#include "io/window.hpp"

namespace lacuna::io {

struct Staged {
  std::vector<Memory> arrays;
  Sparse wrapped;
};

// The first byte of 2:4 positions in which a pair does not ascend, or else their number.
int64_t first_bad_positions(const std::byte* positions, int64_t bytes);

Staged stage(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const Dtype& dtype);
// Into arrays of the shard's shape, on the handle's device.
void copy_2_4(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const lacuna_2_4& arrays);

}  // namespace lacuna::io
