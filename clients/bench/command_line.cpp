#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "bench/options.hpp"
#include "common/device.hpp"
#include "common/numbers.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::bench {
namespace {

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <class Target, class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Target& target, const Choices<Value>& choices,
                        const std::string& help) {
  std::string names;
  for (const auto& [name, value] : choices) names += (names.empty() ? "" : "|") + name;
  const auto choose = [&target, choices, flag, names](const std::string& text) {
    const auto found = std::ranges::find(choices, text, &Choices<Value>::value_type::first);
    if (found == choices.end()) throw BadUsage(flag + " is '" + text + "', but must be one of " + names);
    target = found->second;
  };
  const bool few = choices.size() <= 2;
  return app.add_option_function<std::string>(flag, choose, few ? help : help + ": " + names)
      ->type_name(few ? names : "NAME");
}

void add_case_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Cases");
  app.add_option("--set", options.sets, "Take the sets whose names start so; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_option("--max-gflop", options.max_gflop, "Leave out the rows with more work than this")->type_name("X");

  Choices<lacuna_type> types;
  for (const lacuna_type type : all_types) types.emplace_back(lacuna_type_name(type), type);
  const Choices<bool> transpositions{{"N", false}, {"T", true}};
  add_choice(app, "--format", options.format, Choices<Format>{{"2:4", Format::structured}, {"dense", Format::dense}},
             "The format of A");
  add_choice(app, "--type", options.type, types, "The type of A and B")->transform(without_f8_prefix);
  add_choice(app, "--out-type", options.out_type, types, "The type of D (by default i32 from i8, and f16 from FP8)")
      ->transform(without_f8_prefix);
  add_choice(app, "--transposeA", options.trans_a, transpositions, "In place of each row's own");
  add_choice(app, "--transposeB", options.trans_b, transpositions, "In place of each row's own");
  app.add_flag("--bias", options.bias, "Fuse a bias for each row of D");
  add_choice(app, "--activation", options.activation,
             Choices<lacuna_activation>{{"none", LACUNA_ACTIVATION_NONE},
                                        {"relu", LACUNA_ACTIVATION_RELU},
                                        {"clipped_relu", LACUNA_ACTIVATION_CLIPPED_RELU},
                                        {"leaky_relu", LACUNA_ACTIVATION_LEAKY_RELU},
                                        {"gelu", LACUNA_ACTIVATION_GELU_TANH},
                                        {"gelu_erf", LACUNA_ACTIVATION_GELU_ERF},
                                        {"silu", LACUNA_ACTIVATION_SILU},
                                        {"abs", LACUNA_ACTIVATION_ABS},
                                        {"sigmoid", LACUNA_ACTIVATION_SIGMOID},
                                        {"tanh", LACUNA_ACTIVATION_TANH}},
             "Fuse an activation");
}

void add_run_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Running");
  app.add_option_function<std::string>(
         "--device", [&options](const std::string& text) { options.device = parse_device(text); },
         "By default GPU 0, or the host where there is none")
      ->type_name("host|ORDINAL");
  app.add_flag("--verify", options.verify, "Check every result against the reference");
  app.add_flag("--peers", options.peers, "Time the other libraries too");
  app.add_option("--kernels", options.kernel_prefixes, "Use only kernels whose names start so; may be repeated")
      ->type_name("PREFIX")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_flag("--list", options.list, "Run nothing, and print the cases as CSV");
  app.add_flag("--overheads", options.overheads, "Measure a GPU's fixed costs and its compression; takes no FILE");
}

void add_output_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Files");
  const auto add_path = [&](const std::string& flag, std::string& path, const std::string& help) {
    return app.add_option(flag, path, help)->type_name("OUT")->excludes("--list")->excludes("--overheads");
  };
  add_path("--csv", options.csv_path, "A line for each row");
  add_path("--report", options.report_path, "A self-contained HTML page");
  add_path("--chart", options.chart_path, "The speed-up of each set, as SVG")->needs("--peers");
  add_path("--tune", options.tuning_path, "Time every candidate kernel, and write a tuning file");
  add_path("--candidates", options.candidates_path, "A line of CSV for each candidate timed")->needs("--tune");
}

// Hours of measuring must not end in a file that cannot be written, or that replaces another.
void check_paths(const Options& options) {
  namespace fs = std::filesystem;
  std::map<fs::path, std::string> uses{{fs::weakly_canonical(fs::absolute(options.file)), "the size file"}};
  for (const auto& [flag, text] : Choices<std::string>{{"--csv", options.csv_path},
                                                       {"--report", options.report_path},
                                                       {"--chart", options.chart_path},
                                                       {"--tune", options.tuning_path},
                                                       {"--candidates", options.candidates_path}}) {
    if (text.empty()) continue;
    const auto refuse = [&](const std::string& why) {
      throw BadUsage(fmt::format("{} names '{}', {}", flag, text, why));
    };
    const fs::path path = fs::weakly_canonical(fs::absolute(text));
    if (fs::is_directory(path)) refuse("which is a folder");
    if (!fs::is_directory(path.parent_path())) refuse("but its folder does not exist");
    if (const auto [use, fresh] = uses.emplace(path, flag); !fresh) refuse("and so does " + use->second);
  }
}

}  // namespace

std::optional<Options> parse_command_line(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Times Lacuna's products on the sizes in a file.", "lacuna-bench");
  app.set_version_flag("--version", lacuna_version());
  app.footer(
      "Exit status: 0 when all is well, 1 for a wrong result or a case that could not run,\n"
      "2 for bad usage or a bad file.");
  CLI::Option* const file = app.add_option("FILE", options.file, "A size file, such as matrices/spmm.yaml");
  add_case_options(app, options);
  add_run_options(app, options);
  add_output_options(app, options);
  app.get_option("--overheads")->excludes(file);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    app.exit(answered);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw BadUsage(error.what());
  } catch (const std::invalid_argument& error) {
    throw BadUsage(error.what());
  }
  if (options.overheads) return options;
  if (options.file.empty()) throw BadUsage("name a size file, such as matrices/spmm.yaml");
  if (!(options.max_gflop.value_or(1) > 0)) throw BadUsage("--max-gflop must be more than 0");
  check_paths(options);
  return options;
}

}  // namespace lacuna::clients::bench
