// Each chart is one SVG element, which can stand in a page or be a file.
#pragma once

#include <string>

#include "bench/results.hpp"

namespace lacuna::clients::bench {

// Over the best peer of each row.
std::string speedup_by_set_chart(const Sweep& sweep);
std::string speedup_by_row_chart(const Sweep& sweep);

std::string baseline_chart(const Sweep& sweep);
std::string roofline_chart(const Sweep& sweep);

}  // namespace lacuna::clients::bench
