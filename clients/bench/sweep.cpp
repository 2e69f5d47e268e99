#include "bench/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>
#include <system_error>

#include "bench/charts.hpp"
#include "bench/csv.hpp"
#include "bench/report.hpp"
#include "bench/runner.hpp"
#include "bench/summary.hpp"
#include "bench/terminal.hpp"
#include "bench/tune.hpp"

namespace lacuna::clients::bench {
namespace {

// Does nothing if its path is empty. Each write is flushed, so that an interrupted sweep keeps its rows.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path) : path_(path) {
    if (wanted()) stream_.open(path);
    if (!stream_) throw BadUsage(complaint());
  }

  [[nodiscard]] bool wanted() const { return !path_.empty(); }
  void write(const std::string& text) {
    if (wanted() && !(stream_ << text << std::flush)) throw std::runtime_error(complaint());
  }

 private:
  [[nodiscard]] std::string complaint() const {
    return fmt::format("cannot write {}: {}", path_, std::generic_category().message(errno));
  }

  std::string path_;
  std::ofstream stream_;
};

void require_kernels(const Device& device, const Options& options) {
  for (const std::string& prefix : options.kernel_prefixes) {
    const std::vector<lacuna_kernel> kernels = list_kernels(device.handle());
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

void save_tuning(const Device& device, const Options& options) {
  if (options.tune()) require_success(lacuna_save_tuning(device.handle(), options.tuning_path.c_str()));
}

Sweep empty_sweep(const Device& device, Timer& timer, const Peers& peers, const Selection& selection,
                  const Options& options) {
  Sweep sweep{.file = options.file.empty() ? "the command line" : options.file,
              .device = device.description(),
              .method = timer.method(),
              .verified = options.verify,
              .fused = std::ranges::any_of(selection.cases, has_epilogue),
              .tuned = options.tune(),
              .left_out = selection.left_out,
              .skipped = selection.skipped};
  if (device.is_host()) sweep.device += fmt::format(", {} threads", device.info().compute_units);
  for (const lacuna_kernel& kernel : list_kernels(device.handle())) {
    sweep.longest_kernel_name = std::max(sweep.longest_kernel_name, std::strlen(kernel.name));
  }
  for (const auto& peer : peers) sweep.peers.push_back(peer->name());
  if (!device.is_host() || !options.report_path.empty()) sweep.copy_gb_per_s = timer.copy_gb_per_s();
  return sweep;
}

}  // namespace

ExitStatus run_sweep(Device& device, Timer& timer, const Selection& selection, const Options& options) {
  require_kernels(device, options);
  const Peers peers = options.peers
                          ? make_peers(device, std::ranges::any_of(selection.cases, has_any_sparsity, &Case::format))
                          : Peers{};
  if (options.peers && peers.empty()) fmt::print(stderr, "lacuna-bench: this build has no peer for the device\n");

  Sweep sweep = empty_sweep(device, timer, peers, selection, options);
  OutputFile csv(options.csv_path);
  OutputFile candidates(options.candidates_path);
  OutputFile report(options.report_path);
  OutputFile chart(options.chart_path);
  csv.write(results_header(sweep));
  candidates.write(candidates_header());
  if (options.tune()) require_success(lacuna_load_tuning(device.handle(), nullptr));  // or old choices would stay
  save_tuning(device, options);
  print_opening(sweep);

  Runner runner(device, timer, peers, options);
  Progress progress(selection.cases.size());
  ExitStatus status = selection.unread == 0 ? all_well : wrong_or_failed;
  for (const Case& product : selection.cases) {
    progress.show(sweep.rows.size(), product);
    const Row& row = sweep.rows.emplace_back(runner.run(product));
    progress.hide();
    print_last_row(sweep);
    csv.write(results_line(sweep, row));
    candidates.write(candidates_lines(row));
    save_tuning(device, options);
    if (!faults(row).empty()) status = wrong_or_failed;

    // After a kernel has faulted, a GPU fails every call of the process.
    if (lacuna_synchronize(device.handle()) != LACUNA_SUCCESS) {
      fmt::print("\nThe device is lost, so the last {} rows are not run: {}\n",
                 selection.cases.size() - sweep.rows.size(), lacuna_last_error());
      status = wrong_or_failed;
      break;
    }
  }

  print_summary(sweep);
  if (report.wanted()) report.write(html_report(sweep));
  if (chart.wanted()) chart.write(speedup_by_set_chart(sweep));
  return status;
}

}  // namespace lacuna::clients::bench
