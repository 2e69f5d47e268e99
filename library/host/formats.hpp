#pragma once

#include "formats/job.hpp"
#include "host/team.hpp"

namespace lacuna::host {

void run_format_job(const FormatJob& job, Team& team);
// On the calling thread alone.
void run_format_job(const FormatJob& job);

}  // namespace lacuna::host
