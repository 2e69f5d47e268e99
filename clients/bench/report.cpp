#include "bench/report.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "bench/charts.hpp"
#include "bench/notes.hpp"
#include "bench/svg.hpp"
#include "bench/tables.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 90rem; margin: 2rem auto;
       padding: 0 1rem; }
h2 { margin-top: 2rem; }
p { margin: .3rem 0; }
svg { display: block; max-width: 100%; height: auto; margin: 1.5rem 0; }
summary { cursor: pointer; padding: .2rem 0; }
.wide { overflow-x: auto; margin: .5rem 0 1rem; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem .6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #e4e4e4; }
th { border-bottom-color: #222; }
.text { text-align: left; }
.total { font-weight: bold; }
.loss { background: #fdeee3; }
.fault, .slower { color: #b00020; }
.faster { color: #006b4f; }
)";

std::string paragraphs(const std::vector<std::string>& notes) {
  std::string html;
  for (const std::string& note : notes) html += fmt::format("<p>{}</p>\n", escaped(note));
  return html;
}

std::string table_row(const std::vector<Column>& columns, const Cells& cells, std::string_view tag,
                      std::string_view classes) {
  std::string html = fmt::format(R"(<tr class="{}">)", classes);
  for (size_t i = 0; i < columns.size(); ++i) {
    html += fmt::format("<{0}{1}>{2}</{0}>", tag, columns[i].is_text ? R"( class="text")" : "", escaped(cells[i]));
  }
  return html + "</tr>\n";
}

std::string table(const std::vector<Column>& columns, const std::string& body) {
  return fmt::format("<div class=\"wide\"><table>\n{}{}</table></div>\n", table_row(columns, titles(columns), "th", ""),
                     body);
}

std::string captioned(const Table& given) {
  if (given.lines.empty()) return "";
  std::string body;
  for (const Cells& cells : given.lines) body += table_row(given.columns, cells, "td", "");
  return paragraphs({given.heading}) + table(given.columns, body);
}

std::string table_of_groups(const Sweep& sweep, const std::vector<Group>& groups) {
  const std::vector<Column> columns = group_columns(sweep);
  std::string body;
  for (const Group& group : groups) {
    body += table_row(columns, group_cells(sweep, group), "td",
                      fmt::format("{} {}", group.kind == Group::Kind::set ? "" : "total",
                                  group.over_best_peer.value().value_or(1) < 1 ? "loss" : ""));
  }
  return table(columns, body);
}

// Folded, unless there is something to see at once.
std::string rows_of_set(const Sweep& sweep, const Group& set, bool only_set) {
  const std::vector<Column> columns = row_columns(sweep);
  std::string body;
  bool any_fault = false;
  for (const Row& row : sweep.rows) {
    if (row.product.set != set.name) continue;
    body += table_row(columns, row_cells(sweep, row), "td",
                      fmt::format("{} {}", speedup_over_best_peer(row).value_or(1) < 1 ? "loss" : "",
                                  change_name(change_of(sweep, row))));
    any_fault = any_fault || change_of(sweep, row) == Change::slower;
    for (const std::string& fault : faults(row)) {
      body += fmt::format("<tr><td class=\"text fault\" colspan=\"{}\">{}</td></tr>\n", columns.size(), escaped(fault));
      any_fault = true;
    }
  }
  return fmt::format("<details{}><summary>{} ({})</summary>\n{}</details>\n", only_set || any_fault ? " open" : "",
                     escaped(set.name), set.rows, table(columns, body));
}

}  // namespace

std::string html_report(const Sweep& sweep) {
  const std::vector<Group> groups = summarise(sweep);
  std::string html = fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lacuna on {0}</title>
<style>{1}</style>
</head>
<body>
<h1>Lacuna on {0}</h1>
)",
                                 escaped(std::filesystem::path(sweep.file).filename().string()), style);
  html += paragraphs(opening_notes(sweep));

  if (sweep.comparison) {
    html += "<h2>Against the baseline</h2>\n" + paragraphs(comparison_notes(sweep, groups.back()));
    html += baseline_chart(sweep) + captioned(table_of_regressions(sweep));
  }
  if (const std::string totals = captioned(table_of_totals(sweep)); !totals.empty())
    html += "<h2>Totals</h2>\n" + totals;

  html += "<h2>Sets</h2>\n";
  if (!sweep.peers.empty()) html += speedup_by_set_chart(sweep);
  html += paragraphs({std::string(group_heading)}) + table_of_groups(sweep, groups);
  html += paragraphs(closing_notes(sweep, groups.back()));

  html += "<h2>Rows</h2>\n";
  if (!sweep.peers.empty()) html += speedup_by_row_chart(sweep);
  html += roofline_chart(sweep);
  if (!sweep.peers.empty()) html += paragraphs({"Where a line is shaded, a peer is faster."});
  for (const Group& group : groups) {
    if (group.kind == Group::Kind::set) html += rows_of_set(sweep, group, groups.size() == 2);
  }
  return html + "</body>\n</html>\n";
}

}  // namespace lacuna::clients::bench
