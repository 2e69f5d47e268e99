// Loads all that a file holds: what the fuzzers and the tests of damaged files do with each input.
#pragma once

#include <lacuna/lacuna.h>

#include <string>

namespace lacuna::clients {

// Returns the first failure, if there is one.
lacuna_status load_everything(lacuna_handle host, const std::string& path);

}  // namespace lacuna::clients
