#include "bench/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "bench/cases.hpp"
#include "bench/timer.hpp"

namespace lacuna::clients::bench {
namespace {

std::string fixed(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

// Three digits, from a CPU's rates to a GPU's.
std::string rate(std::optional<double> value) {
  const double size = value.value_or(0);
  return fixed(value, (size < 100 ? 1 : 0) + (size < 10 ? 1 : 0) + (size < 1 ? 1 : 0));
}

std::string times(std::optional<double> value) { return value ? fmt::format("{:.2f}x", *value) : "-"; }

std::string counted(size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void add_speed_columns(const Sweep& sweep, std::vector<Column>& columns) {
  columns.insert(columns.end(), {{"time us", 10}, {"TFLOP/s", 7}, {"GB/s", 6}});
  if (sweep.copy_gb_per_s) columns.push_back({"of copy", 7});
}

void add_speed_cells(const Sweep& sweep, std::optional<double> us, std::optional<double> tflops,
                     std::optional<double> bandwidth, Cells& cells) {
  cells.insert(cells.end(), {fixed(us, 2), rate(tflops), rate(bandwidth)});
  if (!sweep.copy_gb_per_s) return;
  cells.push_back(bandwidth ? fmt::format("{:.0f}%", 100 * *bandwidth / *sweep.copy_gb_per_s) : "-");
}

std::string peer_cell(const Row& row, size_t peer) {
  if (peer >= row.peers.size()) return "-";
  const Measurement& measured = row.peers[peer];
  if (!measured.us) return status_name(measured.status);
  return (measured.status == Status::wrong ? "wrong " : "") + times(speedup_over_peer(row, peer));
}

std::string where(const Row& row) { return row.product.set + ' ' + shape_text(row.product); }

std::string outcome_note(const Sweep& sweep) {
  const auto count = [&](Status status) {
    return std::ranges::count(sweep.rows, status, [](const Row& row) { return row.lacuna.measured.status; });
  };
  std::string note =
      fmt::format("{}: {} {}, {} wrong, {} could not run.", counted(sweep.rows.size(), "row"), count(Status::ok),
                  sweep.verified ? "verified" : "ran unverified", count(Status::wrong), count(Status::failed));
  const auto others = std::ranges::count_if(
      sweep.rows, [](const Row& row) { return row.lacuna.measured.status == Status::ok && !faults(row).empty(); });
  if (others > 0)
    note += fmt::format(" In {}, a candidate or the plain product was wrong or failed.", counted(others, "row"));
  return note;
}

void add_peer_notes(const Sweep& sweep, size_t peer, std::vector<std::string>& notes) {
  for (const auto& [status, timed, verb] : {std::tuple{Status::refused, false, "refused"},
                                            {Status::failed, false, "failed on"},
                                            {Status::wrong, false, "gave a wrong result, which is not counted, on"},
                                            {Status::wrong, true, "was outside our error bound, but is counted, on"}}) {
    const auto affected = [&, status = status, timed = timed](const Row& row) {
      return peer < row.peers.size() && row.peers[peer].status == status && row.peers[peer].us.has_value() == timed;
    };
    const auto first = std::ranges::find_if(sweep.rows, affected);
    if (first == sweep.rows.end()) continue;
    notes.push_back(fmt::format("{} {} {}, first {}: {}.", sweep.peers[peer], verb,
                                counted(std::ranges::count_if(sweep.rows, affected), "row"), where(*first),
                                first->peers[peer].fault));
  }
}

std::string one_time_costs(const Sweep& sweep) {
  std::string costs;
  for (size_t who = 0; who <= sweep.peers.size(); ++who) {
    std::vector<double> samples;
    for (const Row& row : sweep.rows) {
      if (who > row.peers.size()) continue;
      if (const auto ms = (who == 0 ? row.lacuna.measured : row.peers[who - 1]).setup_ms) samples.push_back(*ms);
    }
    if (samples.empty()) continue;
    costs += fmt::format("{}{} {:.2f} / {:.2f}", costs.empty() ? "" : ", ", who == 0 ? "lacuna" : sweep.peers[who - 1],
                         median(samples), std::ranges::max(samples));
  }
  return costs;
}

}  // namespace

Cells titles(const std::vector<Column>& columns) {
  Cells cells;
  for (const Column& column : columns) cells.push_back(column.title);
  return cells;
}

std::vector<Column> row_columns(const Sweep& sweep) {
  std::vector<Column> columns{{"MxNxK", 24, true}, {"type", 7, true}, {"kernel", sweep.longest_kernel_name + 3, true}};
  add_speed_columns(sweep, columns);
  for (const std::string& peer : sweep.peers) columns.push_back({peer, 8});
  if (sweep.peers.size() > 1) columns.push_back({"best peer", 9});
  if (sweep.fused) columns.push_back({"over plain", 10});
  columns.insert(columns.end(), {{"operands", 8, true}, {"status", 8, true}});
  if (sweep.tuned) columns.insert(columns.end(), {{"tuned", 6}, {"tuned kernel", 0, true}});
  return columns;
}

Cells row_cells(const Sweep& sweep, const Row& row) {
  const Measurement& measured = row.lacuna.measured;
  Cells cells{shape_text(row.product), lacuna_type_name(row.product.a_type), row.lacuna.label()};
  add_speed_cells(sweep, measured.us, tflop_per_s(row), gb_per_s(row), cells);
  for (size_t peer = 0; peer < sweep.peers.size(); ++peer) cells.push_back(peer_cell(row, peer));
  if (sweep.peers.size() > 1) cells.push_back(times(speedup_over_best_peer(row)));
  if (sweep.fused) cells.push_back(times(fused_over_plain(row)));
  cells.emplace_back(!measured.us ? "-" : is_cached(row) ? "cached" : "cold");
  cells.emplace_back(sweep.verified && measured.status == Status::ok ? "verified" : status_name(measured.status));
  if (sweep.tuned) {
    const bool changed = row.tuning && row.tuning->winner.label() != row.lacuna.label();
    cells.insert(cells.end(), {changed ? times(row.tuning->gain) : "-", changed ? row.tuning->winner.label() : ""});
  }
  return cells;
}

std::vector<Column> group_columns(const Sweep& sweep) {
  std::vector<Column> columns{{"set", 24, true}, {"rows", 4}};
  add_speed_columns(sweep, columns);
  for (const std::string& peer : sweep.peers) columns.push_back({peer, 11});
  if (sweep.peers.size() > 1) columns.push_back({"best peer", 9});
  if (!sweep.peers.empty()) columns.push_back({"worst row", 9});
  if (sweep.fused) columns.push_back({"over plain", 10});
  if (sweep.tuned) columns.push_back({"tuned", 6});
  return columns;
}

Cells group_cells(const Sweep& sweep, const Group& group) {
  const auto mean = [&](const GeometricMean& ratios) {
    const bool partial = ratios.count() != 0 && ratios.count() != group.rows;
    return (partial ? fmt::format("({}) ", ratios.count()) : "") + times(ratios.value());
  };
  Cells cells{group.name, std::to_string(group.rows)};
  add_speed_cells(sweep, group.us.value(), group.tflop_per_s.value(), group.gb_per_s.value(), cells);
  for (const GeometricMean& ratios : group.over_peer) cells.push_back(mean(ratios));
  if (sweep.peers.size() > 1) cells.push_back(mean(group.over_best_peer));
  if (!sweep.peers.empty()) cells.push_back(group.worst != nullptr ? times(group.worst_speedup) : "-");
  if (sweep.fused) cells.push_back(mean(group.fused_over_plain));
  if (sweep.tuned) cells.push_back(mean(group.tuning_gain));
  return cells;
}

std::vector<std::string> opening_notes(const Sweep& sweep) {
  std::vector<std::string> notes{fmt::format("Lacuna {} on {}.", lacuna_version(), sweep.device), sweep.method,
                                 "TFLOP/s counts the dense product's operations (with --matrix, its entries'), and "
                                 "GB/s each stored operand once."};
  if (sweep.copy_gb_per_s) notes.push_back(fmt::format("Copy bandwidth is {} GB/s.", rate(sweep.copy_gb_per_s)));
  if (!sweep.peers.empty()) {
    notes.push_back(fmt::format("Under a peer's name stands its time over Lacuna's{}: above 1x, Lacuna is faster.",
                                sweep.fused ? ", both without the epilogue" : ""));
  }
  return notes;
}

std::vector<std::string> closing_notes(const Sweep& sweep, const Group& all) {
  std::vector<std::string> notes;
  if (all.worst != nullptr) {
    notes.push_back(fmt::format("The worst row against the best peer is {} ({}), at {}.", where(*all.worst),
                                all.worst->lacuna.label(), times(all.worst_speedup)));
  }
  for (size_t peer = 0; peer < sweep.peers.size(); ++peer) add_peer_notes(sweep, peer, notes);
  if (const std::string costs = one_time_costs(sweep); !costs.empty()) {
    notes.push_back(fmt::format("One-time work for a row, outside the times (median / most, ms): {}.", costs));
  }
  if (const auto gain = all.tuning_gain.value()) {
    notes.push_back(fmt::format("Tuning {} {:.1f}% over the selector in the geometric mean.",
                                sweep.tuned ? "gains" : "would gain", 100 * (*gain - 1)));
  }
  if (const auto cached = std::ranges::count_if(sweep.rows, is_cached); cached > 0) {
    notes.push_back(fmt::format("In {} marked cached, the operands' copies do not cover twice the last cache.",
                                counted(cached, "row")));
  }
  if (sweep.not_run > 0)
    notes.push_back(fmt::format("The sweep ended early, with {} not run.", counted(sweep.not_run, "row")));
  for (const std::string& note : left_out_notes(sweep.left_out, sweep.skipped)) notes.push_back(note);
  notes.push_back(outcome_note(sweep));
  return notes;
}

std::vector<std::string> left_out_notes(const std::vector<Case>& left_out, const Skipped& skipped) {
  std::vector<std::string> notes = skip_notes(skipped);
  if (left_out.empty()) return notes;
  const double most = operations(std::ranges::max(left_out, {}, operations)) * 1e-9;
  notes.push_back(fmt::format("--max-gflop left out {}, of up to {:.4g} GFLOP. Drop or raise that option to run them:",
                              counted(left_out.size(), "row"), most));
  const std::string* set = nullptr;
  for (const Case& product : left_out) {
    if (set != nullptr && *set == product.set) {
      notes.back() += ", " + shape_text(product);
    } else {
      notes.push_back(fmt::format("  {}: {}", product.set, shape_text(product)));
    }
    set = &product.set;
  }
  return notes;
}

}  // namespace lacuna::clients::bench
