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

// The tensor's own dtype, or a wider one if no matrix of its format has that.
const Dtype& staging_dtype(const Tensor& tensor);
Staged stage(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const Dtype& dtype);
// Into arrays of the shard's shape, on the handle's device.
void copy_2_4(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const lacuna_2_4& arrays);

}  // namespace lacuna::io
