#pragma once

#include "formats/job.hpp"

namespace lacuna::host {

void run_format_job(const FormatJob& job, int threads);

}  // namespace lacuna::host
