// compressed-tensors' form of 2:4: PREFIX.compressed, PREFIX.bitmask and PREFIX.shape are the tensor PREFIX.weight.
#pragma once

#include <vector>

#include "io/tensor.hpp"

namespace lacuna::io {

std::vector<Tensor> take_bitmask_tensors(LooseArrays& loose);

}  // namespace lacuna::io
