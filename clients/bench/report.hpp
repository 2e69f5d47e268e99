#pragma once

#include <string>

#include "bench/results.hpp"

namespace lacuna::clients::bench {

// One page that loads nothing and runs no script.
std::string html_report(const Sweep& sweep);

}  // namespace lacuna::clients::bench
