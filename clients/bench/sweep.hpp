#pragma once

#include "bench/cases.hpp"
#include "bench/gpu_attributes.hpp"
#include "bench/options.hpp"
#include "bench/timer.hpp"
#include "common/peers/crashes.hpp"

namespace lacuna::clients::bench {

// Runs the cases, printing and writing each row as it ends, and then the summary and the report.
ExitStatus run_sweep(Device& device, Timer& timer, const Selection& selection, const Options& options,
                     const Crashes& crashes = {}, const std::vector<GpuAttribute>& attributes = {});

}  // namespace lacuna::clients::bench
