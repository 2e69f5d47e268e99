// The cases of a model: its layers, as the headers of its checkpoint describe them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/sizes/size_file.hpp"

namespace lacuna::clients::bench {

// A folder, a .safetensors file, or the index of its shards.
bool names_a_model(const std::string& path);

// The layers are those that lacuna-convert would prune, and the other matrices are named as skipped. Throws
// BadSizeFile.
SizeFile model_cases(const std::string& path, const std::vector<int64_t>& tokens);

}  // namespace lacuna::clients::bench
