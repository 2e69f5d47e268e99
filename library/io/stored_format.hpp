// Sparse tensors as the arrays and metadata of safetensors. docs/formats.md is the specification.
#pragma once

#include <string>

#include "io/tensor.hpp"

namespace lacuna::io {

// Puts the arrays of each sparse tensor together, and takes the keys that describe it out of the metadata.
Contents assemble(Archive archive);
// Adds the keys that describe a sparse tensor.
void describe(const Tensor& tensor, Metadata& metadata);
bool is_key_of_format(const std::string& key);

}  // namespace lacuna::io
