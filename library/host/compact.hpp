#pragma once

#include "formats/compact_job.hpp"
#include "host/team.hpp"

namespace lacuna::host {

void run_compact_job(const CompactJob& job, Team& team);

}  // namespace lacuna::host
