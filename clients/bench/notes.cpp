#include "bench/notes.hpp"

#include <algorithm>
#include <tuple>

#include "bench/cases.hpp"
#include "bench/figures.hpp"
#include "bench/labels.hpp"
#include "bench/rounds.hpp"

namespace lacuna::clients::bench {
namespace {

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
    note += fmt::format(" In {}, a candidate, or the plain or the dense product, was wrong or failed.",
                        counted(others, "row"));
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

std::vector<std::string> opening_notes(const Sweep& sweep) {
  std::vector<std::string> notes{fmt::format("Lacuna {} on {}.", lacuna_version(), sweep.device), sweep.method,
                                 fmt::format("The sides take turns in up to {} rounds. A time is their median, and its "
                                             "spread the range of their middle half.",
                                             most_rounds),
                                 "TFLOP/s counts the dense product's operations (with --matrix, its entries'), and "
                                 "GB/s each stored operand once."};
  if (sweep.copy_gb_per_s) notes.push_back(fmt::format("Copy bandwidth is {} GB/s.", rate(sweep.copy_gb_per_s)));
  if (sweep.sparse)
    notes.emplace_back("'dense us' is Lacuna's own dense product, so 'over dense' is what sparsity gains.");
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

std::vector<std::string> comparison_notes(const Sweep& sweep, const Group& all) {
  if (!sweep.comparison) return {};
  const Comparison& comparison = *sweep.comparison;
  const auto rows_that = [&](Change change) {
    return std::ranges::count(sweep.rows, change, [&](const Row& row) { return change_of(sweep, row); });
  };
  std::vector<std::string> notes{
      fmt::format("The baseline is {}, from {}. This run has {} of its speed in the geometric mean.", comparison.file,
                  comparison.origin, times(all.over_baseline.value())),
      fmt::format("Beyond {} and the two spreads: {} slower, {} faster, {} the same.", percent(comparison.threshold),
                  counted(rows_that(Change::slower), "row"), rows_that(Change::faster), rows_that(Change::same))};
  if (rows_that(Change::unknown) > 0 || comparison.unmatched > 0) {
    notes.push_back(fmt::format("Not compared: {} of this run, and {} that only the baseline has.",
                                counted(rows_that(Change::unknown), "row"), counted(comparison.unmatched, "row")));
  }
  return notes;
}

}  // namespace lacuna::clients::bench
