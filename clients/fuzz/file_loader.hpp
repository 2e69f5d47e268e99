// Loads all that a file holds: what the fuzzers and the tests of damaged files do with each input.
#pragma once

#include <lacuna/lacuna.hpp>
#include <string>

namespace lacuna::clients {

// Returns the first failure, if there is one.
lacuna_status load_everything(const Handle& host, const std::string& path);

}  // namespace lacuna::clients
