#include "convert/checkpoint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <memory>

#include "convert/failure.hpp"
#include "convert/host.hpp"
#include "convert/selection.hpp"
#include "convert/tensor.hpp"
#include "convert/terminal.hpp"

namespace lacuna::convert {
namespace {

using File = std::unique_ptr<lacuna_file_s, decltype(&lacuna_file_close)>;
using Writer = std::unique_ptr<lacuna_writer_s, decltype(&lacuna_writer_destroy)>;
using Tensors = std::vector<lacuna_tensor_info>;

std::atomic<int> stopping_signal = 0;

// Signals end the work between tensors, so that the temporary file is removed.
void defer_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(number, [](int received) { stopping_signal = received; }) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

bool is_checkpoint(const std::string& path) { return is_named(path, {"*.safetensors.", "*.json."}); }

void check_output(const lacuna_file_info& input, const Options& options) {
  for (size_t i = 0; i < input.path_count; ++i) {
    std::error_code absent;
    if (std::filesystem::equivalent(input.paths[i], options.output, absent)) {
      throw Failure(bad_usage_or_input, fmt::format("OUT is the input {}: name another file", input.paths[i]));
    }
  }
  if (is_named(options.output, {"*.npy."}) && options.format != LACUNA_FORMAT_DENSE) {
    throw Failure(bad_usage_or_input, ".npy holds only dense tensors: use --to dense, or write .safetensors");
  }
}

Tensors tensors_of(lacuna_file file, const lacuna_file_info& info) {
  Tensors tensors(info.tensor_count, lacuna_empty_tensor_info());
  for (size_t i = 0; i < tensors.size(); ++i) require(lacuna_file_get_tensor(file, i, &tensors[i]));
  return tensors;
}

void warn_of_idle_globs(const Tensors& tensors, const char* flag, const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (std::ranges::none_of(tensors, [&](const lacuna_tensor_info& tensor) { return matches(glob, tensor.name); })) {
      complain(fmt::format("warning: {} '{}' matches no tensor", flag, glob));
    }
  }
}

void keep_only_tensor(Tensors& tensors, const Options& options) {
  std::erase_if(tensors, [&](const lacuna_tensor_info& tensor) { return reason_of_globs(tensor, options) != nullptr; });
  if (tensors.size() != 1) {
    throw Failure(bad_usage_or_input, fmt::format("{} holds one tensor, but {} are chosen: name one with --include",
                                                  options.output, tensors.size()));
  }
}

// Returns whether the tensor is converted.
bool write_tensor(const Files& files, const lacuna_tensor_info& tensor, const Options& options, Terminal& terminal) {
  const char* reason =
      is_checkpoint(options.input) ? reason_to_copy(tensor, options) : reason_of_globs(tensor, options);
  std::string result = fmt::format("{} {}", format_names.at(tensor.format), type_text(tensor));
  double kept = 1;
  int64_t start = 0;
  require(lacuna_writer_get_bytes(files.output, &start));
  if (reason != nullptr) {
    require_written(lacuna_writer_copy_tensor(files.output, files.input, tensor.name));
    result += fmt::format(", copied: {}", reason);
  } else {
    kept = convert_tensor(files, tensor, options);
    lacuna_tensor_info after = tensor;
    after.type = type_after(tensor, options);
    result += fmt::format(" -> {} {}", format_names.at(options.format), type_text(after));
  }
  int64_t end = 0;
  require(lacuna_writer_get_bytes(files.output, &end));
  terminal.print_row(tensor, end - start, kept, result);
  return reason == nullptr;
}

void write_tensors(const Files& files, const Tensors& tensors, const Options& options) {
  Terminal terminal(tensors);
  size_t converted = 0;
  for (const lacuna_tensor_info& tensor : tensors) {
    terminal.show_progress(tensor.name);
    converted += write_tensor(files, tensor, options, terminal) ? 1 : 0;
    if (stopping_signal != 0) return;
  }
  terminal.show_progress("completing " + options.output);
  require_written(lacuna_writer_commit(files.output));
  stopping_signal = 0;  // too late to change anything
  terminal.print_total(fmt::format("{} converted, {} copied", converted, tensors.size() - converted));
}

}  // namespace

int convert_file(const Options& options) {
  lacuna_file file = nullptr;
  require(lacuna_file_open(&file, options.input.c_str()));
  const File input(file, lacuna_file_close);
  lacuna_file_info info = lacuna_empty_file_info();
  require(lacuna_file_get_info(file, &info));
  check_output(info, options);
  Tensors tensors = tensors_of(file, info);
  warn_of_idle_globs(tensors, "--include", options.include);
  warn_of_idle_globs(tensors, "--exclude", options.exclude);

  Host host;
  defer_signals();
  lacuna_writer writer = nullptr;
  require(lacuna_writer_create(&writer, options.output.c_str()));
  const Writer output(writer, lacuna_writer_destroy);
  if (is_checkpoint(options.output)) {
    for (size_t i = 0; i < info.metadata_count; ++i) {
      require(lacuna_writer_add_metadata(writer, info.metadata_keys[i], info.metadata_values[i]));
    }
  } else {
    keep_only_tensor(tensors, options);
  }
  write_tensors({host.handle(), file, writer}, tensors, options);
  return stopping_signal;
}

}  // namespace lacuna::convert
