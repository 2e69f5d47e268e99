// Loads all that a file holds: what the fuzzers and the tests of damaged files do with each input.
#pragma once

#include <lacuna/lacuna.hpp>
#include <string>

namespace lacuna::clients {

// Returns a failure, if there is one. A path that ends in .edges is read as an edge list, once for each kind of graph.
lacuna_status load_everything(const Handle& host, const std::string& path);

}  // namespace lacuna::clients
