// The cases of --matrix.
#pragma once

#include "bench/options.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::bench {

// Each of the calls on each matrix. A file that cannot be read is a warning and is counted, unless there is no other.
// Throws BadSizeFile and BadUsage.
SizeFile matrix_cases(const Options& options);

}  // namespace lacuna::clients::bench
