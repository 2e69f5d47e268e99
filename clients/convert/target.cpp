#include "convert/target.hpp"

#include <fmt/core.h>

#include <cstring>

#include "convert/failure.hpp"
#include "convert/input_folder.hpp"
#include "convert/output_folder.hpp"

namespace lacuna::convert {
namespace {

namespace fs = std::filesystem;

std::string shard_name(const Checkpoint& input, const char* path) { return path + (input.path().rfind('/') + 1); }

// lacuna::io joins the shards' metadata, and gives the key "SHARD:KEY" to a value that differs from an earlier shard's.
void split_metadata(const lacuna_file_info& info, std::map<std::string, Target>& by_shard) {
  for (size_t i = 0; i < info.metadata_count; ++i) {
    const std::string key = info.metadata_keys[i];
    const size_t colon = key.find(':');
    if (const auto own = by_shard.find(key.substr(0, colon)); colon != std::string::npos && own != by_shard.end()) {
      own->second.metadata[key.substr(colon + 1)] = info.metadata_values[i];
    } else {
      for (auto& [shard, target] : by_shard) target.metadata.emplace(key, info.metadata_values[i]);
    }
  }
}

void check_contents(const Target& target, const std::string& path, const Options& options) {
  std::vector<lacuna_tensor_info> tensors;
  std::vector<const char*> keys;
  std::vector<const char*> values;
  tensors.reserve(target.steps.size());
  for (const Step* step : target.steps) tensors.push_back(result_of(*step, options));
  for (const auto& [key, value] : target.metadata) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  lacuna_file_info info = lacuna_empty_file_info();
  info.tensor_count = tensors.size();
  info.metadata_count = keys.size();
  info.metadata_keys = keys.data();
  info.metadata_values = values.data();
  check(lacuna_check_contents(path.c_str(), &info, tensors.data()));
}

size_t count_arrays(const lacuna_tensor_info& tensor) {
  if (tensor.format == LACUNA_FORMAT_DENSE) return 1;
  const bool has_offsets = tensor.format == LACUNA_FORMAT_CSR || tensor.format == LACUNA_FORMAT_BITMAP;
  return (has_offsets ? 4 : 3) + (tensor.codes != LACUNA_CODES_NONE ? 1 : 0) + (tensor.zero_points != 0 ? 1 : 0);
}

void check_index(const Plan& plan, const Options& options) {
  constexpr size_t bytes_around_names = 20;  // for the indentation, the quotes and an array's suffix
  size_t arrays = 0;
  size_t bytes = 0;
  for (const Step& step : plan.steps) {
    const size_t count = count_arrays(result_of(step, options));
    arrays += count;
    bytes += count *
             (std::strlen(step.tensor->name) + shard_name(plan.input, step.tensor->path).size() + bytes_around_names);
  }
  if (arrays > LACUNA_MAX_HEADER_ARRAYS || bytes > LACUNA_MAX_HEADER_BYTES) {
    refuse(fmt::format("{}: the new index would list {} arrays in {} bytes, but the limits are {} and {}",
                       plan.input.path(), arrays, bytes, LACUNA_MAX_HEADER_ARRAYS, LACUNA_MAX_HEADER_BYTES));
  }
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

}  // namespace

std::vector<Target> targets_of(const Plan& plan, const Options& options) {
  const bool keeps_shards = options.writes_folder() && plan.input.is_sharded();
  const lacuna_file_info& info = plan.input.info;
  std::map<std::string, Target> by_shard;
  if (!keeps_shards) by_shard[""];
  for (size_t i = 1; keeps_shards && i < info.path_count; ++i) by_shard[shard_name(plan.input, info.paths[i])];
  for (const Step& step : plan.steps) {
    by_shard[keeps_shards ? shard_name(plan.input, step.tensor->path) : ""].steps.push_back(&step);
  }
  if (!options.writes_one_tensor()) split_metadata(info, by_shard);
  if (keeps_shards) check_index(plan, options);
  std::vector<Target> targets;
  for (auto& [shard, target] : by_shard) {
    if (keeps_shards && target.steps.empty()) continue;  // it held only parts of other shards' tensors
    target.shard = shard;
    const fs::path place = keeps_shards ? plan.place.parent_path() / shard : plan.place;
    check_contents(target, options.writes_folder() ? (options.output / place).string() : options.output, options);
    targets.push_back(std::move(target));
  }
  return targets;
}

void require_free_output(const Options& options) {
  const fs::path output = options.output;
  std::error_code error;
  if (!fs::exists(output, error)) {
    const fs::path parent = fs::absolute(output.has_filename() ? output : output.parent_path()).parent_path();
    if (!error && !fs::is_directory(parent)) error = std::make_error_code(std::errc::no_such_file_or_directory);
    if (error) refuse(fmt::format("{}: cannot create it: {}", options.output, error.message()));
  } else if (fs::is_directory(output) != options.writes_folder()) {
    refuse(fmt::format("{}: it exists, and is not a {}", options.output, options.writes_folder() ? "folder" : "file"));
  } else if (!options.force && !(options.writes_folder() && is_unused_folder(output))) {
    refuse(fmt::format("{}: it exists: name another OUT, or replace it with --force", options.output));
  }
}

void require_separate_output(const std::vector<Plan>& plans, const Options& options) {
  const fs::path output = options.output;
  for (const Plan& plan : plans) {
    for (size_t i = 0; i < plan.input.info.path_count; ++i) {
      const fs::path input = plan.input.info.paths[i];
      const fs::path target = options.writes_folder() ? output / input.lexically_relative(options.input) : output;
      if (is_same_file(input, target)) refuse(fmt::format("OUT is the input {}: name another", input.string()));
      // The shell makes this of "*.safetensors" in a folder of two shards.
      const bool is_beside = is_same_file(fs::absolute(input).parent_path(), fs::absolute(target).parent_path());
      if (is_beside && fs::exists(target) && !checkpoint_stem(input).empty() &&
          checkpoint_stem(input) == checkpoint_stem(target)) {
        refuse(
            fmt::format("{}: it exists, and is a shard of IN's checkpoint, which even --force does not replace: "
                        "give the model's folder as IN",
                        target.string()));
      }
    }
  }
}

}  // namespace lacuna::convert
