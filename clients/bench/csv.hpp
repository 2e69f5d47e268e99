// The lines of --list, --csv and --candidates, each with its line break.
#pragma once

#include <string>
#include <string_view>

#include "bench/results.hpp"

namespace lacuna::clients::bench {

// Text that stays text: quoted where CSV needs it, and with a leading ' where a spreadsheet would see a formula.
std::string csv_text(std::string_view text);

std::string list_header();
std::string list_line(const Case& product);

std::string results_header(const Sweep& sweep);
std::string results_line(const Sweep& sweep, const Row& row);

std::string candidates_header(const Sweep& sweep);
std::string candidates_lines(const Sweep& sweep, const Row& row);

}  // namespace lacuna::clients::bench
