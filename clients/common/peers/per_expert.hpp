// A grouped product by a library that has none.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/peers/peer.hpp"

namespace lacuna::clients {

// As Peer::prepare. A launch runs a product for each group that is not empty, all by the same of the peer's algorithms.
std::vector<Launch> prepare_per_expert(Peer& peer, const PeerProduct& product, std::span<const int64_t> ends);

}  // namespace lacuna::clients
