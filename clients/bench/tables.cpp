#include "bench/tables.hpp"

#include "bench/figures.hpp"
#include "bench/labels.hpp"
#include "bench/totals.hpp"

namespace lacuna::clients::bench {
namespace {

void add_speed_columns(const Sweep& sweep, std::vector<Column>& columns) {
  columns.insert(columns.end(), {{"TFLOP/s", 7}, {"GB/s", 6}});
  if (sweep.copy_gb_per_s) columns.push_back({"of copy", 7});
}

void add_speed_cells(const Sweep& sweep, std::optional<double> tflops, std::optional<double> bandwidth, Cells& cells) {
  cells.insert(cells.end(), {rate(tflops), rate(bandwidth)});
  if (!sweep.copy_gb_per_s) return;
  cells.push_back(bandwidth ? fmt::format("{:.0f}%", 100 * *bandwidth / *sweep.copy_gb_per_s) : "-");
}

std::string dense_cell(const Row& row) {
  if (!row.dense || row.dense->status == Status::refused) return "-";
  return row.dense->status == Status::ok ? fixed(row.dense->us, 2) : status_name(row.dense->status);
}

// Another side's total, and its ratio to ours.
std::string total_cell(Total::Sum us, Total::Sum own_us) {
  return us && own_us ? fmt::format("{} ({})", fixed(us, 1), times(*us / *own_us)) : fixed(us, 1);
}

std::string peer_cell(const Row& row, size_t peer) {
  if (peer >= row.peers.size()) return "-";
  const Measurement& measured = row.peers[peer];
  if (!measured.us) return status_name(measured.status);
  return (measured.status == Status::wrong ? "wrong " : "") + times(speedup_over_peer(row, peer));
}

}  // namespace

Cells titles(const std::vector<Column>& columns) {
  Cells cells;
  for (const Column& column : columns) cells.push_back(column.title);
  return cells;
}

std::vector<Column> row_columns(const Sweep& sweep) {
  std::vector<Column> columns{{"MxNxK", 24, true}, {"type", 7, true}, {"kernel", sweep.longest_kernel_name + 3, true}};
  if (sweep.longest_variant > 0) columns.insert(columns.begin() + 2, {"case", sweep.longest_variant, true});
  if (sweep.optimized) columns.push_back({"route", 14, true});
  columns.insert(columns.end(), {{"time us", 10}, {"spread", 6}});
  add_speed_columns(sweep, columns);
  if (sweep.sparse) columns.insert(columns.end(), {{"dense us", 10}, {"over dense", 10}});
  for (const std::string& peer : sweep.peers) columns.push_back({peer, 8});
  if (sweep.peers.size() > 1) columns.push_back({"best peer", 9});
  if (sweep.fused) columns.push_back({"over plain", 10});
  if (sweep.comparison) columns.insert(columns.end(), {{"over baseline", 13}, {"change", 6, true}});
  columns.insert(columns.end(), {{"operands", 8, true}, {"status", 8, true}});
  if (sweep.tuned) columns.insert(columns.end(), {{"tuned", 6}, {"tuned kernel", 0, true}});
  return columns;
}

Cells row_cells(const Sweep& sweep, const Row& row) {
  const Measurement& measured = row.lacuna.measured;
  Cells cells{shape_text(row.product), lacuna_type_name(row.product.a_type), row.lacuna.label()};
  if (sweep.longest_variant > 0) cells.insert(cells.begin() + 2, row.variant);
  if (sweep.optimized) cells.push_back(row.route.empty() ? "-" : row.route);
  cells.insert(cells.end(), {fixed(measured.us, 2), percent(measured.spread)});
  add_speed_cells(sweep, tflop_per_s(row), gb_per_s(row), cells);
  if (sweep.sparse) cells.insert(cells.end(), {dense_cell(row), times(speedup_over_dense(row))});
  for (size_t peer = 0; peer < sweep.peers.size(); ++peer) cells.push_back(peer_cell(row, peer));
  if (sweep.peers.size() > 1) cells.push_back(times(speedup_over_best_peer(row)));
  if (sweep.fused) cells.push_back(times(fused_over_plain(row)));
  if (sweep.comparison)
    cells.insert(cells.end(), {times(speedup_over_baseline(row)), change_name(change_of(sweep, row))});
  cells.emplace_back(!measured.us ? "-" : is_cached(row) ? "cached" : "cold");
  cells.emplace_back(sweep.verified && measured.status == Status::ok ? "verified" : status_name(measured.status));
  if (sweep.tuned) {
    const bool changed = row.tuning && row.tuning->winner.label() != row.lacuna.label();
    cells.insert(cells.end(), {changed ? times(row.tuning->gain) : "-", changed ? row.tuning->winner.label() : ""});
  }
  return cells;
}

std::vector<Column> group_columns(const Sweep& sweep) {
  std::vector<Column> columns{{"set", 24, true}, {"rows", 4}, {"time us", 10}};
  add_speed_columns(sweep, columns);
  if (sweep.sparse) columns.push_back({"over dense", 11});
  for (const std::string& peer : sweep.peers) columns.push_back({peer, 11});
  if (sweep.peers.size() > 1) columns.push_back({"best peer", 9});
  if (!sweep.peers.empty()) columns.push_back({"worst row", 9});
  if (sweep.fused) columns.push_back({"over plain", 10});
  if (sweep.comparison) columns.push_back({"over baseline", 13});
  if (sweep.tuned) columns.push_back({"tuned", 6});
  return columns;
}

Cells group_cells(const Sweep& sweep, const Group& group) {
  const auto mean = [&](const GeometricMean& ratios) {
    const bool partial = ratios.count() != 0 && ratios.count() != group.rows;
    return (partial ? fmt::format("({}) ", ratios.count()) : "") + times(ratios.value());
  };
  Cells cells{group.name, std::to_string(group.rows), fixed(group.us.value(), 2)};
  add_speed_cells(sweep, group.tflop_per_s.value(), group.gb_per_s.value(), cells);
  if (sweep.sparse) cells.push_back(mean(group.over_dense));
  for (const GeometricMean& ratios : group.over_peer) cells.push_back(mean(ratios));
  if (sweep.peers.size() > 1) cells.push_back(mean(group.over_best_peer));
  if (!sweep.peers.empty()) cells.push_back(group.worst != nullptr ? times(group.worst_speedup) : "-");
  if (sweep.fused) cells.push_back(mean(group.fused_over_plain));
  if (sweep.comparison) cells.push_back(mean(group.over_baseline));
  if (sweep.tuned) cells.push_back(mean(group.tuning_gain));
  return cells;
}

Table table_of_totals(const Sweep& sweep) {
  Table table{"All layers together, each as often as it occurs (in brackets, the time over Lacuna's)",
              {{"set", 0, true}, {"N", 0}, {"products", 0}, {"lacuna us", 0}}};
  std::vector<Column>& columns = table.columns;
  if (sweep.fused) columns.push_back({"plain us", 0});
  if (sweep.sparse) columns.push_back({"dense us", 0});
  for (const std::string& peer : sweep.peers) columns.push_back({peer + " us", 0});
  if (sweep.peers.size() > 1) columns.push_back({"best peers us", 0});
  if (sweep.comparison) columns.push_back({"baseline us", 0});
  for (const Total& total : totals_of(sweep)) {
    Cells cells{total.set, total.tokens ? std::to_string(*total.tokens) : "all", fixed(total.products, 0),
                fixed(total.lacuna_us, 1)};
    if (sweep.fused) cells.push_back(fixed(total.plain_us, 1));
    if (sweep.sparse) cells.push_back(total_cell(total.dense_us, total.plain_us));
    for (const Total::Sum& us : total.peer_us) cells.push_back(total_cell(us, total.plain_us));
    if (sweep.peers.size() > 1) cells.push_back(total_cell(total.best_peer_us, total.plain_us));
    if (sweep.comparison) cells.push_back(total_cell(total.baseline_us, total.lacuna_us));
    table.lines.push_back(cells);
  }
  return table;
}

Table table_of_regressions(const Sweep& sweep) {
  Table table{"Slower than the baseline",
              {{"row", 0, true},
               {"type", 0, true},
               {"was us", 0},
               {"spread", 0},
               {"now us", 0},
               {"spread", 0},
               {"over baseline", 0},
               {"kernel was", 0, true},
               {"kernel now", 0, true}}};
  for (const Row& row : sweep.rows) {
    if (!row.baseline || change_of(sweep, row) != Change::slower) continue;
    const Measurement& now = row.lacuna.measured;
    table.lines.push_back({where(row), lacuna_type_name(row.product.a_type), fixed(row.baseline->us, 2),
                           percent(row.baseline->spread), fixed(now.us, 2), percent(now.spread),
                           times(speedup_over_baseline(row)), row.baseline->kernel, row.lacuna.label()});
  }
  return table;
}

}  // namespace lacuna::clients::bench
