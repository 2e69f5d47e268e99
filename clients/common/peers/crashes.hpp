// Finds the peers that would end the process. rocBLAS aborts on a GPU for which it has no kernels, and so may others.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace lacuna::clients {

// Does the work in a child process, and says how that died, if it did. An exception is no death.
std::optional<std::string> death_of(const std::function<void()>& work);

// The reason for each peer's name.
using Crashes = std::map<std::string, std::string>;

// Tries each GPU peer on one small product. A child cannot use a GPU runtime or OpenMP that its parent has started, so
// this comes before both.
Crashes find_crashing_peers(int ordinal);

}  // namespace lacuna::clients
