// Converts a whole file or folder.
#pragma once

#include "convert/options.hpp"

namespace lacuna::convert {

// Returns the signal that has stopped it, or 0. Unless it has ended well, the output is as it was.
int run_conversion(const Options& options);

}  // namespace lacuna::convert
