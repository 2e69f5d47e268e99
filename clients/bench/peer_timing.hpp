#pragma once

#include "bench/workload.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients::bench {

// The fastest of the peer's algorithms that computes the product. Its refusal or failure is a status. The side owns
// its copies of the operands, and must outlive neither argument.
Side measure_peer(Workload& workload, Peer& peer);

}  // namespace lacuna::clients::bench
