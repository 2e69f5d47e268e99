#include "bench/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "bench/baseline.hpp"
#include "bench/interrupt.hpp"
#include "bench/labels.hpp"
#include "bench/runner.hpp"
#include "bench/summary.hpp"
#include "bench/sweep_files.hpp"
#include "bench/terminal.hpp"
#include "bench/tune.hpp"

namespace lacuna::clients::bench {
namespace {

void require_kernels(const Device& device, const Options& options) {
  for (const std::string& prefix : options.kernel_prefixes) {
    const std::vector<lacuna_kernel> kernels = device.list_kernels();
    if (!named(kernels, {prefix}).empty()) continue;
    std::set<std::string_view> families;
    for (const lacuna_kernel& kernel : kernels) {
      const std::string_view name = kernel.name;
      families.insert(name.substr(0, name.find('_')));
    }
    throw BadUsage(fmt::format("no kernel's name starts with '{}'; this device's start with {}", prefix,
                               fmt::join(families, ", ")));
  }
}

Peers make_peers(Device& device, const Selection& selection, const Crashes& crashes) {
  const bool with_general_sparse = std::ranges::any_of(selection.cases, has_indices, &Case::format);
  Peers peers;
  for (const std::string& name : peer_names(device.is_host(), with_general_sparse)) {
    peers.push_back(crashes.contains(name) ? make_broken_peer(name, crashes.at(name)) : make_peer(device, name));
  }
  if (peers.empty()) complain("this build has no peer for the device");
  return peers;
}

Sweep empty_sweep(const Device& device, Timer& timer, const Peers& peers, const Selection& selection,
                  const Options& options) {
  Sweep sweep{.file = options.file.empty() ? "the command line" : options.file,
              .device = device.description(),
              .architecture = device.info().architecture,
              .launches = timer.launches,
              .method = timer.method(),
              .verified = options.verify,
              .sparse = std::ranges::any_of(selection.cases, is_sparse_product),
              .fused = std::ranges::any_of(selection.cases, has_epilogue),
              .optimized = std::ranges::any_of(selection.cases, &Case::optimize),
              .tuned = options.tune(),
              .left_out = selection.left_out,
              .skipped = selection.skipped,
              .not_run = selection.cases.size()};
  if (device.is_host()) sweep.device += fmt::format(", {} threads", device.info().compute_units);
  for (const lacuna_kernel& kernel : device.list_kernels()) {
    sweep.longest_kernel_name = std::max(sweep.longest_kernel_name, std::strlen(kernel.name));
  }
  for (const auto& peer : peers) sweep.peers.push_back(peer->name());
  if (!device.is_host() || !options.report_path.empty()) sweep.copy_gb_per_s = timer.copy_gb_per_s();
  return sweep;
}

// What is known of each row before it runs.
std::vector<Row> plan_rows(const std::vector<Case>& cases, const Options& options, Sweep& sweep) {
  const std::vector<std::string> variants = variants_of(cases);
  std::vector<Row> rows;
  for (size_t i = 0; i < cases.size(); ++i) {
    rows.push_back({.product = cases[i], .variant = variants[i]});
    sweep.longest_variant = std::max(sweep.longest_variant, variants[i].size());
  }
  if (options.baseline_path.empty()) return rows;
  const Baseline baseline = read_baseline(options, cases, sweep.launches);
  sweep.comparison = baseline.comparison;
  for (size_t i = 0; i < rows.size(); ++i) rows[i].baseline = baseline.times[i];
  return rows;
}

Row run_row(Runner& runner, const Row& planned, const Sweep& sweep) {
  const auto run = [&] {
    Row row = runner.run(planned.product);
    row.variant = planned.variant;
    row.baseline = planned.baseline;
    return row;
  };
  const Row first = run();
  // Another program may have had the machine for all of a row, so a regression must show twice.
  return change_of(sweep, first) == Change::slower && faults(first).empty() && !first.tuning ? run() : first;
}

// Whether all were run.
bool run_rows(Device& device, Runner& runner, const std::vector<Row>& planned, Sweep& sweep, SweepFiles& files) {
  Progress progress(planned.size());
  for (const Row& row : planned) {
    progress.show(sweep.rows.size(), row.product);
    try {
      stop_if_interrupted();
      sweep.rows.push_back(run_row(runner, row, sweep));
    } catch (const Interrupted&) {
      progress.hide();
      return false;
    }
    --sweep.not_run;
    progress.hide();
    files.add_last_row();
    print_last_row(sweep);

    // After a kernel has faulted, a GPU fails every call of the process.
    if (lacuna_synchronize(device.handle()) != LACUNA_SUCCESS) {
      complain(fmt::format("the device is lost: {}", lacuna_last_error()));
      return false;
    }
  }
  return true;
}

}  // namespace

ExitStatus run_sweep(Device& device, Timer& timer, const Selection& selection, const Options& options,
                     const Crashes& crashes, const std::vector<GpuAttribute>& attributes) {
  require_kernels(device, options);
  const Peers peers = options.peers ? make_peers(device, selection, crashes) : Peers{};
  if (options.tune()) check(lacuna_load_tuning(device.handle(), nullptr));  // or old choices would stay

  Sweep sweep = empty_sweep(device, timer, peers, selection, options);
  sweep.attributes = attributes;
  const std::vector<Row> planned = plan_rows(selection.cases, options, sweep);
  SweepFiles files(device, sweep, options);
  Runner runner(device, timer, peers, options);
  bool complete = false;
  try {
    print_opening(sweep);
    complete = run_rows(device, runner, planned, sweep, files);
  } catch (const std::exception&) {
    files.close(false);
    throw;
  }
  // The files come first, since standard output may fail.
  const bool written = files.close(complete);
  print_summary(sweep);
  const bool right = std::ranges::all_of(
      sweep.rows, [&](const Row& row) { return faults(row).empty() && change_of(sweep, row) != Change::slower; });
  return complete && written && right && selection.unread == 0 ? all_well : wrong_or_failed;
}

}  // namespace lacuna::clients::bench
