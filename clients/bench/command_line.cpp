#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <span>

#include "bench/call_flags.hpp"
#include "bench/model.hpp"
#include "bench/options.hpp"
#include "common/device.hpp"

namespace lacuna::clients::bench {
namespace {

using Words = std::vector<std::string>;

void add_case_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Cases");
  const auto add_list = [&](const std::string& flag, Words& words, const std::string& name, const std::string& help) {
    app.add_option(flag, words, help + "; may be repeated")->type_name(name)->allow_extra_args(false);
  };
  add_list("--matrix", options.matrices, "NAME",
           "In place of FILE: a .mtx, .smtx or .npz file or archive, a folder of them, or a generator such as "
           "graph:1000000");
  add_list("-I", options.include_folders, "FOLDER", "Look there for the files that FILE includes");
  add_list("--set", options.sets, "NAME", "Take the sets or tests whose names start so");
  add_list("--category", options.categories, "NAME", "Take the tests of a tier, such as quick");
  app.add_option("--max-gflop", options.max_gflop, "Leave out the rows with more work than this")->type_name("X");
}

// The flags of rocblas-bench and hipsparselt-bench, and those that our own log adds.
void add_call_options(CLI::App& app, CallFlags& flags) {
  for (const sizes::Key& key : sizes::keys()) {
    if (key.flags.empty()) continue;
    const std::string names(key.flags);
    const std::string help(key.help);
    CLI::Option* const option = key.is_switch ? app.add_flag(names, help) : app.add_option(names, help)->type_name("X");
    const std::string flag = option->get_name();
    option->each([&flags, &key, flag](const std::string& text) { flags.take(key, flag, text); });
    option->take_all();
    if (key.name == "n") option->delimiter(',');
    if (help.empty()) {
      option->group("");
    } else {
      option->group(can_override(key) ? "One call, or in place of what FILE's rows say" : "One call, without FILE");
    }
  }
}

// The peers write "--verify 1", where CLI11 would take the 1 for FILE. It wants the words last to first.
Words words_for(CLI::App& app, int argc, const char* const* argv) {
  Words words;
  for (const std::string word : std::span(argv + 1, argv + argc)) {
    const bool is_truth = word == "0" || word == "1" || word == "true" || word == "false";
    const CLI::Option* const last = is_truth && !words.empty() ? app.get_option_no_throw(words.back()) : nullptr;
    if (last != nullptr && last->get_items_expected_max() == 0) {
      words.back() = last->get_name() + '=' + word;
    } else {
      words.push_back(word);
    }
  }
  std::ranges::reverse(words);
  return words;
}

void add_run_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Running");
  app.add_option_function<std::string>(
         "--device", [&options](const std::string& text) { options.device = parse_device(text); },
         "By default the best GPU that this build serves, or the host where there is none")
      ->type_name("host|ORDINAL");
  app.add_flag("-v,--verify", options.verify, "Check every result against the reference");
  app.add_flag("--peers", options.peers, "Time the other libraries too; implies --verify");
  app.add_option("--kernels", options.kernel_prefixes, "Use only kernels whose names start so; may be repeated")
      ->type_name("PREFIX")
      ->allow_extra_args(false)
      ->delimiter(',');
  const auto set_launches = [&options](const std::string& word) {
    options.launches = word == "apart" ? Launches::apart : Launches::chained;
  };
  app.add_option_function<std::string>("--launches", set_launches,
                                       "Run a foreign kernel before each product, as a model does, or none; by default "
                                       "apart on a GPU")
      ->type_name("")
      ->check(CLI::IsMember({"apart", "chained"}));
  app.add_flag("--list", options.list, "Run nothing, and print the cases as CSV");
  app.add_flag("--overheads", options.overheads, "Measure a GPU's fixed costs and its compression; takes no FILE");
  app.add_flag("--device-info", options.device_info, "Print the facts of the device; takes no FILE")
      ->excludes("--list")
      ->excludes("--overheads");
}

void add_output_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Files");
  const auto add_path = [&](const std::string& flag, std::string& path, const std::string& help) {
    return app.add_option(flag, path, help)
        ->type_name("OUT")
        ->excludes("--list")
        ->excludes("--overheads")
        ->excludes("--device-info");
  };
  CLI::Option* const baseline =
      add_path("--baseline", options.baseline_path, "Compare each row with an earlier --csv")->type_name("OLD.csv");
  app.add_option("--threshold", options.threshold_percent, "The slowdown beyond the spreads that is no regression (5)")
      ->type_name("PERCENT")
      ->needs(baseline);
  add_path("--csv", options.csv_path, "A line for each row");
  add_path("--report", options.report_path, "A self-contained HTML page");
  add_path("--chart", options.chart_path, "The speed-up of each set, as SVG")->needs("--peers");
  add_path("--tune", options.tuning_path, "Time the promising kernels, and write a tuning file");
  add_path("--candidates", options.candidates_path, "Time every kernel and split, and write a line of CSV for each");
}

// A bare name that is no file here is one of the size sets that are installed with the program.
std::string found_or_shipped(const std::string& name) {
  namespace fs = std::filesystem;
  const fs::path shipped = fs::read_symlink("/proc/self/exe").parent_path() / LACUNA_MATRICES_FROM_BINDIR / name;
  return fs::exists(name) || fs::path(name).has_parent_path() || !fs::exists(shipped)
             ? name
             : shipped.lexically_normal().string();
}

}  // namespace

std::optional<Options> parse_command_line(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Times Lacuna's products on the sizes in a file, on a model's layers, or on one call.", "lacuna-bench");
  app.set_version_flag("--version", lacuna_version());
  app.footer(
      "Exit status: 0 when all is well, 1 for a wrong result, a case that could not run or a regression,\n"
      "2 for bad usage or a bad file.");
  CLI::Option* const file =
      app.add_option("FILE,--yaml", options.file, "A size file, such as matrices/spmm.yaml, or a model's folder");
  CallFlags flags;
  add_case_options(app, options);
  add_call_options(app, flags);
  add_run_options(app, options);
  add_output_options(app, options);
  app.get_option("--overheads")->excludes(file);
  app.get_option("--device-info")->excludes(file);
  app.get_option("--matrix")->excludes(file);
  try {
    app.parse(words_for(app, argc, argv));
  } catch (const CLI::Success& answered) {
    app.exit(answered);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw BadUsage(error.what());
  } catch (const std::invalid_argument& error) {
    throw BadUsage(error.what());
  }
  if (options.overheads || options.device_info) return options;
  if (options.file.empty()) {
    options.calls = options.matrices.empty() ? flags.calls() : flags.calls_on_a_matrix();
  } else {
    if (names_a_model(options.file)) options.tokens = flags.take_tokens();
    options.overrides = flags.overrides();
    options.file = found_or_shipped(options.file);
  }
  if (!(options.max_gflop.value_or(1) > 0)) throw BadUsage("--max-gflop must be more than 0");
  if (!(options.threshold_percent >= 0)) throw BadUsage("--threshold must be 0 or more");
  options.verify |= options.peers;  // a library that returns without computing would win every row
  return options;
}

}  // namespace lacuna::clients::bench
