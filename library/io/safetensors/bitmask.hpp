// compressed-tensors' sparse forms: PREFIX.compressed, PREFIX.bitmask and PREFIX.shape are the tensor PREFIX.weight.
// It is a bitmap if there is PREFIX.row_offsets too, and else 2:4.
#pragma once

#include <vector>

#include "io/tensor.hpp"

namespace lacuna::io {

std::vector<Tensor> take_bitmask_tensors(LooseArrays& loose);

}  // namespace lacuna::io
