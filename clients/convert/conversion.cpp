#include "convert/conversion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <lacuna/io.hpp>

#include "convert/failure.hpp"
#include "convert/input_folder.hpp"
#include "convert/memory_pool.hpp"
#include "convert/output_folder.hpp"
#include "convert/target.hpp"
#include "convert/tensor.hpp"
#include "convert/terminal.hpp"

namespace lacuna::convert {
namespace {

namespace fs = std::filesystem;

std::atomic<int> stopping_signal = 0;

struct Interruption : std::exception {};

// Signals end the work between tensors, so that the temporary files are removed.
void defer_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(number, [](int received) { stopping_signal = received; }) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

void stop_if_signalled() {
  if (stopping_signal != 0) throw Interruption();
}

// Nothing in such an array says whether it is a matrix or PyG's edge_index.
void refuse_possible_edges(const Checkpoint& input) {
  const lacuna_tensor_info* array = input.matrix;
  if (array == nullptr || array->format != LACUNA_FORMAT_DENSE || array->rank != 2) return;
  if (!is_any(array->dtype, "I* U*") || (array->rows != 2 && array->cols != 2)) return;
  refuse(
      fmt::format("{}: its {}x{} integers may be a graph's edges: add --edges directed, --edges undirected or "
                  "--edges bipartite if they are, and --as-matrix if they are a matrix",
                  input.path(), array->rows, array->cols));
}

InputFolder read_input(const Options& options) {
  if (!fs::is_directory(options.input)) {
    InputFolder lone;
    lone.plans.push_back({Checkpoint(options.input, options.edges), {}, {}});
    if (!options.as_matrix) refuse_possible_edges(lone.plans[0].input);
    if (options.writes_folder()) {
      refuse(fmt::format("{}: its name must end in .safetensors, .npy or .mtx, since IN is no folder", options.output));
    }
    return lone;
  }
  if (options.edges)
    refuse(fmt::format("{}: it is a folder, but --edges needs the file that lists them", options.input));
  InputFolder folder = read_folder(options.input, options.writes_folder() ? options.output : "");
  if (options.writes_folder()) return folder;
  if (folder.plans.size() > 1) {
    refuse(fmt::format("{}: it holds {} checkpoints, so OUT must be a folder", options.input, folder.plans.size()));
  }
  return {std::move(folder.plans), {}, {}};
}

class Conversion {
 public:
  Conversion(const Handle& host, const InputFolder& input, const Options& options)
      : host_(host), input_(input), options_(options), terminal_(input.plans, options) {}

  // targets has those of each plan.
  void run(const std::vector<std::vector<Target>>& targets) {
    if (options_.dry_run) {
      for (size_t i = 0; i < targets.size(); ++i) {
        for (const Target& target : targets[i]) take_steps(input_.plans[i], target, nullptr);
      }
    } else if (options_.writes_folder()) {
      write_folder(targets);
    } else {
      write_file(input_.plans[0], targets[0][0], options_.output);
    }
    terminal_.print_summary(input_.left_out);
  }

 private:
  void take_steps(const Plan& plan, const Target& target, Writer* writer) {
    for (const Step* step : target.steps) {
      terminal_.show_progress(step->tensor->name);
      terminal_.print_row(plan, *step, take_step(host_, plan.input, *step, options_, writer));
      stop_if_signalled();
    }
  }

  void write_file(const Plan& plan, const Target& target, const std::string& path) {
    Writer writer(path);
    for (const auto& [key, value] : target.metadata) writer.add_metadata(key, value);
    take_steps(plan, target, &writer);
    terminal_.show_progress("completing " + fs::path(path).filename().string());
    require_free_output(options_);  // another program may have made it meanwhile
    check_written(lacuna_writer_commit(writer.get()));
  }

  void write_checkpoint(const Plan& plan, const std::vector<Target>& targets, OutputFolder& output) {
    if (!plan.input.is_sharded()) return write_file(plan, targets[0], output.add(plan.place));
    std::vector<std::string> shards;
    for (const Target& target : targets) {
      write_file(plan, target, output.add(plan.place.parent_path() / target.shard));
      shards.push_back(target.shard);
    }
    output.add_text(plan.place, compose_index(plan.input.path(), output.partial() / plan.place.parent_path(), shards));
  }

  // A config.json that still named the input's form would send a loader after arrays that are gone.
  [[nodiscard]] std::optional<std::string> edited_config(const fs::path& file) const {
    const auto is_kept_sparse = [](const Step& step) {
      return step.is_copied() && step.tensor->format != LACUNA_FORMAT_DENSE;
    };
    for (const Plan& plan : input_.plans) {
      if (file != plan.place.parent_path() / "config.json") continue;
      if (plan.drops_quantization) return config_without_quantization(options_.input / file);
      if (plan.input.config.names_bitmask && std::ranges::none_of(plan.steps, is_kept_sparse)) {
        return config_without_bitmask(options_.input / file);
      }
    }
    return std::nullopt;
  }

  void write_folder(const std::vector<std::vector<Target>>& targets) {
    OutputFolder output(options_.output);
    for (const fs::path& file : input_.copied) {
      if (const std::optional<std::string> text = edited_config(file)) {
        output.add_text(file, *text);
      } else {
        output.add_copy(file, options_.input / file);
      }
      stop_if_signalled();
    }
    for (size_t i = 0; i < targets.size(); ++i) write_checkpoint(input_.plans[i], targets[i], output);
    stop_if_signalled();
    output.commit();
  }

  const Handle& host_;
  const InputFolder& input_;
  const Options& options_;
  Terminal terminal_;
};

}  // namespace

int run_conversion(const Options& options) {
  InputFolder input = read_input(options);
  if (!options.dry_run) {
    require_separate_output(input.plans, options);
    require_free_output(options);
  }
  MemoryPool pool;
  const Handle host(LACUNA_DEVICE_HOST, pool.options());
  choose_steps(host, input.plans, options);
  std::vector<std::vector<Target>> targets;
  targets.reserve(input.plans.size());
  for (const Plan& plan : input.plans) targets.push_back(targets_of(plan, options));
  defer_signals();
  try {
    Conversion(host, input, options).run(targets);
  } catch (const Interruption&) {
    return stopping_signal;
  }
  return 0;
}

}  // namespace lacuna::convert
