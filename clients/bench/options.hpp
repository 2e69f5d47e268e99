// What the command line asks for. docs/bench.md explains each option.
#pragma once

#include <lacuna/lacuna.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/case.hpp"

namespace lacuna::clients::bench {

enum ExitStatus : int { all_well = 0, wrong_or_failed = 1, bad_usage = 2 };

class BadUsage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Options {
  std::string file;
  std::vector<std::string> sets;
  std::optional<double> max_gflop;

  // These override the file's rows.
  std::optional<Format> format;
  std::optional<lacuna_type> type;
  std::optional<lacuna_type> out_type;
  std::optional<bool> trans_a;
  std::optional<bool> trans_b;
  bool bias = false;
  lacuna_activation activation = LACUNA_ACTIVATION_NONE;

  int device = LACUNA_DEVICE_DEFAULT;
  std::vector<std::string> kernel_prefixes;
  bool list = false;
  bool verify = false;
  bool peers = false;
  bool overheads = false;

  // Empty where that file is not wanted.
  std::string csv_path;
  std::string report_path;
  std::string chart_path;
  std::string tuning_path;
  std::string candidates_path;

  [[nodiscard]] bool fused() const { return bias || activation != LACUNA_ACTIVATION_NONE; }
  [[nodiscard]] bool tune() const { return !tuning_path.empty(); }
};

// Empty once it has answered --help or --version. Throws BadUsage.
std::optional<Options> parse_command_line(int argc, const char* const* argv);

}  // namespace lacuna::clients::bench
