// The host's way into the kernels that prune, check, compress and expand. The GPU must be the thread's current one.
#pragma once

#include "formats/job.hpp"

namespace lacuna {

void launch_format_job(const FormatJob& job, void* stream);

// The quick way for 8- and 16-bit types in whole, aligned patches. Returns false for a job that it cannot take.
bool try_streaming(const FormatJob& job, void* stream);

}  // namespace lacuna
