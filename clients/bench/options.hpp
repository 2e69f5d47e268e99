// What the command line asks for. docs/bench.md explains each option.
#pragma once

#include <lacuna/lacuna.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/case.hpp"
#include "common/sizes/call.hpp"

namespace lacuna::clients::bench {

enum ExitStatus : int { all_well = 0, wrong_or_failed = 1, bad_usage = 2 };

class BadUsage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Launches : uint8_t { apart, chained };

inline const char* launches_name(Launches launches) { return launches == Launches::apart ? "apart" : "chained"; }

// They replace what a file's rows say.
struct Overrides {
  std::optional<Format> format;
  std::optional<double> sparsity;
  std::optional<int64_t> block;
  bool optimize = false;
  std::optional<lacuna_type> type;
  std::optional<lacuna_type> out_type;
  std::optional<char> trans_a;  // 'n', 't' or 'c'
  std::optional<char> trans_b;
  bool bias = false;
  std::optional<lacuna_activation> activation;
  sizes::Features features{};
};

struct Options {
  // The cases are those of the file, or else the calls, on each of the matrices if there are any.
  std::string file;
  std::vector<sizes::Call> calls;
  std::vector<std::string> matrices;
  std::vector<int64_t> tokens;  // empty unless the file is a model

  std::vector<std::string> include_folders;
  std::vector<std::string> sets;
  std::vector<std::string> categories;
  std::optional<double> max_gflop;
  Overrides overrides;

  int device = LACUNA_DEVICE_DEFAULT;
  std::vector<std::string> kernel_prefixes;
  std::optional<Launches> launches;
  std::string baseline_path;
  double threshold_percent = 5;
  bool list = false;
  bool verify = false;
  bool peers = false;
  bool overheads = false;
  bool device_info = false;

  // Empty where that file is not wanted.
  std::string csv_path;
  std::string report_path;
  std::string chart_path;
  std::string tuning_path;
  std::string candidates_path;

  [[nodiscard]] bool tune() const { return !tuning_path.empty(); }
  [[nodiscard]] bool times_candidates() const { return tune() || !candidates_path.empty(); }
};

// Empty once it has answered --help or --version. Throws BadUsage.
std::optional<Options> parse_command_line(int argc, const char* const* argv);

}  // namespace lacuna::clients::bench
