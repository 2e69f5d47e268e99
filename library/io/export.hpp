// A matrix on a device as a tensor, which reads that memory when it is written.
#pragma once

#include <string>

#include "io/device.hpp"
#include "io/tensor.hpp"

namespace lacuna::io {

struct Exported {
  Tensor tensor;
  // What the tensor reads, where that is not the caller's own matrix.
  Sparse copy;
  Memory memory;
};

// Both give the tensor the shape of the matrix.
Exported export_dense(lacuna_handle handle, const std::string& name, const lacuna_dense& dense);
// The batch gets an axis unless it has one item and as_batch is false.
Exported export_sparse(lacuna_handle handle, const std::string& name, lacuna_sparse sparse, bool as_batch);

}  // namespace lacuna::io
