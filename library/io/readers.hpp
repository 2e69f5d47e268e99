// The reader of each kind of file.
#pragma once

#include <string>
#include <vector>

#include "io/source.hpp"
#include "io/tensor.hpp"

namespace lacuna::io {

inline constexpr const char* safetensors_metadata_key = "__metadata__";

Archive read_safetensors(const Source& source);
// Appends the path of each shard to paths, whose first is that of the index.
Archive read_sharded(const Source& index, std::vector<std::string>& paths);
Tensor read_npy(const Source& source);
Tensor read_matrix_market(const Source& source);
Tensor read_smtx(const Source& source);

}  // namespace lacuna::io
