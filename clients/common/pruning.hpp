// Judges the result of pruning to 2:4.
#pragma once

#include <lacuna/lacuna.h>

#include "common/device.hpp"
#include "common/output.hpp"

namespace lacuna::clients {

// Both views are on the host. The strip rule has one right result. By tiles, each must keep only its own values, be 2:4
// along both axes, and weigh as much as any such pattern.
Verdict judge_pruning(Device& device, const lacuna_dense& dense, const lacuna_dense& pruned, lacuna_prune prune);

}  // namespace lacuna::clients
