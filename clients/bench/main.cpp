// lacuna-bench: times Lacuna and its peers on the sizes in a file. docs/bench.md is its manual.
#include <fmt/core.h>

#include <csignal>
#include <vector>

#include "bench/cases.hpp"
#include "bench/csv.hpp"
#include "bench/gpu_attributes.hpp"
#include "bench/interrupt.hpp"
#include "bench/notes.hpp"
#include "bench/options.hpp"
#include "bench/overheads.hpp"
#include "bench/sweep.hpp"
#include "bench/sweep_files.hpp"
#include "bench/terminal.hpp"
#include "common/peers/crashes.hpp"
#include "common/sizes/size_file.hpp"
#include "common/text.hpp"

namespace lacuna::clients::bench {
namespace {

#if defined(LACUNA_BACKEND_AMD) || defined(LACUNA_BACKEND_NVIDIA)
constexpr bool gpu_build = true;
#else
constexpr bool gpu_build = false;
#endif

Device open_device(int ordinal) {
  const int gpus = gpu_count();
  if (ordinal >= gpus) throw BadUsage(fmt::format("--device is {}, but this build finds {} GPUs", ordinal, gpus));
  return Device(ordinal);
}

std::unique_ptr<Timer> make_timer(Device& device, const Options& options) {
  if constexpr (gpu_build) {
    if (!device.is_host()) return make_gpu_timer(device, options.launches.value_or(Launches::apart));
  }
  return make_host_timer(device, options.launches.value_or(Launches::chained));
}

std::vector<GpuAttribute> attributes_of([[maybe_unused]] const Device& device) {
  if constexpr (gpu_build) {
    if (!device.is_host()) return gpu_attributes(device.info().device);
  }
  return {};
}

ExitStatus run_overheads(const Options& options) {
  Device device = open_device(options.device);
  if (!device.is_host()) {
    if constexpr (gpu_build) return measure_overheads(device, *make_timer(device, options));
  }
  throw BadUsage("--overheads needs a GPU");
}

ExitStatus list(const Selection& selection) {
  print(list_header());
  for (const Case& product : selection.cases) print(list_line(product));
  for (const std::string& note : left_out_notes(selection.left_out, selection.skipped))
    fmt::print(stderr, "{}\n", printable(note));
  return selection.unread == 0 ? all_well : wrong_or_failed;
}

Crashes crashing_peers([[maybe_unused]] const Options& options) {
#ifdef LACUNA_BACKEND_AMD
  if (options.peers && !options.list) return find_crashing_peers(options.device);
#endif
  return {};
}

ExitStatus run(const Options& options) {
  if (options.overheads) return run_overheads(options);
  if (options.device_info) {
    const Device device = open_device(options.device);
    print_device_info(device, attributes_of(device));
    return all_well;
  }
  const Crashes crashes = crashing_peers(options);
  SizeFile file = read_cases(options);
  check_output_paths(options, file.sources);
  for (const std::string& warning : file.warnings) complain(warning);
  const Selection selection = select_cases(std::move(file), options);
  if (options.list) return list(selection);
  Device device = open_device(options.device);
  const std::unique_ptr<Timer> timer = make_timer(device, options);
  catch_interrupts();
  return run_sweep(device, *timer, selection, options, crashes, attributes_of(device));
}

ExitStatus run_command_line(int argc, const char* const* argv) {
  try {
    const std::optional<Options> options = parse_command_line(argc, argv);
    const ExitStatus status = options ? run(*options) : all_well;
    flush_output();
    return status;
  } catch (const BadUsage& error) {
    complain(std::string(error.what()) + " (see --help)");
    return bad_usage;
  } catch (const BadSizeFile& error) {
    complain(error.what());
    return bad_usage;
  } catch (const std::exception& error) {
    end_if_interrupted();  // the reader of a pipe may have left, which needs no message
    complain(error.what());
    return wrong_or_failed;
  }
}

}  // namespace
}  // namespace lacuna::clients::bench

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on the size of files then fails a write, as a full disk does
  const int status = lacuna::clients::bench::run_command_line(argc, argv);
  lacuna::clients::bench::end_if_interrupted();
  return status;
}
