#include "bench/terminal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "bench/labels.hpp"
#include "bench/notes.hpp"
#include "bench/tables.hpp"
#include "common/peers/peer.hpp"
#include "common/text.hpp"

namespace lacuna::clients::bench {
namespace {

[[noreturn]] void fail_to_print() {
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

void print_line(const std::string& line) { print(printable(line) + '\n'); }

void print_cells(const std::vector<Column>& columns, const Cells& cells) {
  std::string line;
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t width = std::max(columns[i].width, columns[i].title.size());
    line += columns[i].is_text ? fmt::format("  {:<{}}", cells[i], width) : fmt::format("  {:>{}}", cells[i], width);
  }
  print_line(line.erase(line.find_last_not_of(' ') + 1));
}

void print_heading(const std::string& heading, const std::vector<Column>& columns) {
  print("\n");
  print_line(heading);
  print_cells(columns, titles(columns));
}

void print_table(Table table) {
  if (table.lines.empty()) return;
  for (const Cells& cells : table.lines) {
    for (size_t i = 0; i < cells.size(); ++i)
      table.columns[i].width = std::max(table.columns[i].width, cells[i].size());
  }
  print_heading(table.heading, table.columns);
  for (const Cells& cells : table.lines) print_cells(table.columns, cells);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_to_print();
}

void complain(std::string_view message) { std::fputs(("lacuna-bench: " + printable(message) + '\n').c_str(), stderr); }

void print_device_info(const Device& device, const std::vector<GpuAttribute>& attributes) {
  const lacuna_device_info& info = device.info();
  const auto fact = [](std::string_view key, const auto& value) { print_line(fmt::format("{}: {}", key, value)); };
  const std::vector<std::string> peers = peer_names(device.is_host(), true);
  fact("version", lacuna_version());
  fact("device", device.is_host() ? "host" : std::to_string(info.device));
  fact("backend", device.is_host() ? "host" : info.backend == LACUNA_BACKEND_NVIDIA_GPU ? "nvidia" : "amd");
  fact("name", std::string_view(info.name));
  fact("architecture", std::string_view(info.architecture));
  if (attributes.empty()) fact("compute_units", info.compute_units);
  fact("cache_bytes", info.cache_bytes);
  fact("memory_bytes", info.memory_bytes);
  for (const auto& [key, value] : attributes) fact(key, value);
  fact("native_e4m3", lacuna_type_name(info.native_e4m3));
  fact("native_e5m2", lacuna_type_name(info.native_e5m2));
  fact("kernels", device.list_kernels().size());
  fact("peers", peers.empty() ? "none" : fmt::format("{}", fmt::join(peers, " ")));
}

void print_opening(const Sweep& sweep) {
  for (const std::string& note : opening_notes(sweep)) print_line(note);
  flush_output();
}

void print_last_row(const Sweep& sweep) {
  const std::vector<Column> columns = row_columns(sweep);
  const Row& row = sweep.rows.back();
  if (sweep.rows.size() == 1 || sweep.rows[sweep.rows.size() - 2].product.set != row.product.set) {
    print_heading(row.product.set, columns);
  }
  print_cells(columns, row_cells(sweep, row));
  for (const std::string& fault : faults(row)) print_line("    " + fault);
  flush_output();
}

void print_summary(const Sweep& sweep) {
  const std::vector<Group> groups = summarise(sweep);
  Table means{std::string(group_heading), group_columns(sweep)};
  for (const Group& group : groups) means.lines.push_back(group_cells(sweep, group));
  print_table(means);
  print_table(table_of_totals(sweep));
  print_table(table_of_regressions(sweep));
  print("\n");
  for (const std::string& note : closing_notes(sweep, groups.back())) print_line(note);
  for (const std::string& note : comparison_notes(sweep, groups.back())) print_line(note);
  flush_output();
}

void Progress::show(size_t done, const Case& next) {
  constexpr size_t width = 24;
  const std::string count = fmt::format("{}/{}", done + 1, total_);
  line_.show(fmt::format("[{:<{}}] {} {}", std::string(width * done / total_, '#'), width, count, shape_text(next)));
  if (std::exchange(set_, next.set) != next.set) line_.log(fmt::format("[{}] {}", count, next.set));
}

}  // namespace lacuna::clients::bench
