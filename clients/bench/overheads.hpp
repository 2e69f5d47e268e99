#pragma once

#include "bench/options.hpp"
#include "bench/timer.hpp"

namespace lacuna::clients::bench {

// Prints a GPU's fixed costs and the speed of compression. In GPU builds only.
ExitStatus measure_overheads(Device& device, Timer& timer);

}  // namespace lacuna::clients::bench
