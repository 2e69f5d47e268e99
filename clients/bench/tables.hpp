// The tables and notes that the terminal and the report share, as plain text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "bench/results.hpp"
#include "bench/summary.hpp"

namespace lacuna::clients::bench {

struct Column {
  std::string title;
  size_t width;  // on a terminal, at least
  bool is_text = false;
};
using Cells = std::vector<std::string>;

Cells titles(const std::vector<Column>& columns);

std::vector<Column> row_columns(const Sweep& sweep);
Cells row_cells(const Sweep& sweep, const Row& row);

inline constexpr std::string_view group_heading = "Geometric means (in brackets, the rows counted, where not all)";
std::vector<Column> group_columns(const Sweep& sweep);
Cells group_cells(const Sweep& sweep, const Group& group);

// Sentences: the device and the method; then the outcome, the worst row, one-time costs and what was left out.
std::vector<std::string> opening_notes(const Sweep& sweep);
std::vector<std::string> closing_notes(const Sweep& sweep, const Group& all);
std::vector<std::string> left_out_notes(const std::vector<Case>& left_out, const Skipped& skipped);

}  // namespace lacuna::clients::bench
