// What a size file may ask for. docs/size-files.md states the same.
#pragma once

#include <cstddef>

namespace lacuna::clients::sizes {

inline constexpr size_t most_bytes = size_t{64} << 20;  // with all that it includes
inline constexpr size_t most_files = 1000;
inline constexpr int deepest_include = 16;
inline constexpr int deepest_nesting = 32;
// Lists multiply and aliases repeat, so a short file can ask for any number of either.
inline constexpr double most_cases = 1e6;
inline constexpr double most_values = 1e8;

}  // namespace lacuna::clients::sizes
