// The tables that the terminal and the report share, as plain text.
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

struct Table {
  std::string heading;
  std::vector<Column> columns;
  std::vector<Cells> lines{};
};

// Both have no lines where there is nothing to show.
Table table_of_totals(const Sweep& sweep);
Table table_of_regressions(const Sweep& sweep);

}  // namespace lacuna::clients::bench
