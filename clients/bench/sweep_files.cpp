#include "bench/sweep_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "bench/charts.hpp"
#include "bench/csv.hpp"
#include "bench/report.hpp"
#include "bench/terminal.hpp"

namespace lacuna::clients::bench {
namespace {

namespace fs = std::filesystem;

// A hard link is the same file under another path, and a file that does not exist yet has only its path.
bool same_file(const fs::path& one, const fs::path& other) {
  std::error_code either_is_missing;
  return fs::equivalent(one, other, either_is_missing) || one == other;
}

class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string file(const char* name) const { return path_ + '/' + name; }

 private:
  std::string path_ = fs::temp_directory_path() / "lacuna-bench-XXXXXX";
};

// The library writes a tuning only by replacing a file, which neither a pipe nor an earlier file must undergo.
std::string tuning_text(const Device& device) {
  const ScratchFolder folder;
  const std::string path = folder.file("tuning.txt");
  check(lacuna_save_tuning(device.handle(), path.c_str()));
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) throw std::runtime_error("cannot read " + path);
  return text.str();
}

}  // namespace

void check_output_paths(const Options& options, const std::vector<fs::path>& inputs) {
  std::vector<std::pair<fs::path, std::string>> uses;
  // Writing to a terminal or a pipe that was read destroys nothing.
  const auto add_input = [&](const fs::path& path, const std::string& use) {
    if (std::error_code unreadable; fs::is_regular_file(path, unreadable)) uses.emplace_back(path, use);
  };
  add_input(options.file, "the size file");
  add_input(options.baseline_path, "--baseline");
  const char* const owner = options.tokens.empty() ? "the size file, which includes it" : "the model";
  for (const fs::path& input : inputs) add_input(input, options.file.empty() ? "--matrix" : owner);
  if (const char* const tuning = std::getenv("LACUNA_TUNING_FILE")) add_input(tuning, "LACUNA_TUNING_FILE");

  using Output = std::pair<std::string, std::string>;
  for (const Output& output : {Output{"--csv", options.csv_path},
                               {"--report", options.report_path},
                               {"--chart", options.chart_path},
                               {"--tune", options.tuning_path},
                               {"--candidates", options.candidates_path}}) {
    if (output.second.empty()) continue;
    const auto refusal = [&](const std::string& why) {
      return BadUsage(fmt::format("{} names '{}', {}", output.first, output.second, why));
    };
    fs::path path = output.second;
    try {
      if (!fs::exists(path)) path = resolved(path);
    } catch (const fs::filesystem_error& error) {
      throw refusal("which cannot be reached: " + error.code().message());
    }
    if (fs::is_directory(path)) throw refusal("which is a folder");
    if (!fs::exists(path) && !fs::is_directory(path.parent_path())) throw refusal("but its folder does not exist");
    for (const auto& [used, use] : uses) {
      if (same_file(path, used)) throw refusal("and so does " + use);
    }
    uses.emplace_back(path, output.first);
  }
}

SweepFiles::SweepFiles(const Device& device, const Sweep& sweep, const Options& options)
    : device_(&device), sweep_(&sweep) {
  try {
    for (const auto& [kind, name] : {std::pair{Kind::csv, options.csv_path},
                                     {Kind::candidates, options.candidates_path},
                                     {Kind::tuning, options.tuning_path},
                                     {Kind::report, options.report_path},
                                     {Kind::chart, options.chart_path}}) {
      if (!name.empty()) files_.emplace_back(kind, name);
    }
  } catch (const std::system_error& error) {
    throw BadUsage(error.what());
  }
}

void SweepFiles::add_last_row() {
  const Row& row = sweep_->rows.back();
  const bool is_first = sweep_->rows.size() == 1;
  for (auto& [kind, name, output] : files_) {
    if (kind == Kind::csv) output.append((is_first ? results_header(*sweep_) : "") + results_line(*sweep_, row));
    if (kind == Kind::candidates)
      output.append((is_first ? candidates_header(*sweep_) : "") + candidates_lines(*sweep_, row));
    if (kind == Kind::tuning && row.tuning && !output.is_stream()) output.replace(tuning_text(*device_));
  }
}

void SweepFiles::finish(File& file, bool complete) {
  if (file.kind == Kind::report) file.output.replace(html_report(*sweep_));
  if (file.kind == Kind::chart) file.output.replace(speedup_by_set_chart(*sweep_));
  if (file.kind == Kind::tuning) file.output.replace(tuning_text(*device_));
  // The other files record a row that failed, whereas a tuning file would just lack the entry that the earlier one has.
  const auto failed =
      std::ranges::count(sweep_->rows, Status::failed, [](const Row& row) { return row.lacuna.measured.status; });
  if (complete && (file.kind == Kind::tuning ? failed == 0 : failed < std::ssize(sweep_->rows))) file.output.commit();
}

bool SweepFiles::close(bool complete) {
  if (sweep_->rows.empty()) return true;
  bool written = true;
  for (File& file : files_) {
    try {
      finish(file, complete);
    } catch (const std::exception& error) {
      complain(error.what());
      written = false;
    }
    if (const std::string draft = file.output.draft(); !draft.empty()) {
      complain(fmt::format("the earlier {} is kept, and what was measured now is in {}", file.name, draft));
    }
  }
  return written;
}

}  // namespace lacuna::clients::bench
