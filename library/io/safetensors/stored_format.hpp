// Sparse tensors as the arrays and metadata of safetensors. docs/formats.md is the specification.
#pragma once

#include <string>

#include "io/tensor.hpp"

namespace lacuna::io {

inline constexpr const char* safetensors_metadata_key = "__metadata__";

// Puts the arrays of each sparse tensor together, and takes the keys that describe it out of the metadata.
Contents assemble(Archive archive);
// Refuses a version of the stored format that this release does not read.
void check_version(const Metadata& metadata);
// Adds a shard's metadata to that of the shards before it.
void join_metadata(const std::string& shard, const Metadata& metadata, Metadata& whole);
// Adds the keys that describe a sparse tensor.
void describe(const Tensor& tensor, Metadata& metadata);
bool is_key_of_format(const std::string& key);

}  // namespace lacuna::io
