#include "convert/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "common/text.hpp"

namespace lacuna::convert {
namespace {

using clients::printable;

constexpr size_t widest_name_column = 72;

std::string shape_text(const lacuna_tensor_info& tensor) {
  return tensor.rank == 0 ? "scalar" : fmt::format("{}", fmt::join(tensor.shape, tensor.shape + tensor.rank, "x"));
}

// A reader that has gone away is no reason to lose the conversion, so a failure is ignored.
void put(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

std::string codes_text(const lacuna_tensor_info& tensor) {
  if (tensor.codes == LACUNA_CODES_NONE) return "";
  return fmt::format(" ({}{}{})", codes_names.at(tensor.codes),
                     tensor.group_size == 0 ? "" : fmt::format(", groups of {}", tensor.group_size),
                     tensor.zero_points != 0 ? ", zero points" : "");
}

// Such as "2:4 bf16", "bitmap f16 (i8)", or "dense u8" for a dtype that is no lacuna_type.
std::string form_text(const lacuna_tensor_info& tensor) {
  const char* type = lacuna_type_name(tensor.type);
  return fmt::format("{} {}{}", format_names.at(tensor.format),
                     type != nullptr ? type : clients::lower_case(tensor.dtype), codes_text(tensor));
}

std::string result_text(const Step& step, const Options& options) {
  if (step.is_copied()) return fmt::format("{}, copied: {}", form_text(*step.tensor), step.reason_to_copy);
  const std::string change = fmt::format("{} -> {}", form_text(*step.tensor), form_text(result_of(step, options)));
  if (step.is_expanded()) return fmt::format("{}, expanded: {}", change, step.reason_to_copy);
  const bool is_plain = step.layout.batch_rank == 0 && std::ranges::is_sorted(step.layout.axes);
  return is_plain ? change : fmt::format("{}, as [{}]", change, step.layout.text());
}

// A tensor that has lost anything does not show as whole.
std::string kept_text(const Outcome& outcome) {
  const bool is_whole = outcome.kept == 1 && outcome.pruned == 0 && !outcome.is_rounded;
  return fmt::format("{:.2f}%", is_whole ? 100 : std::min(100 * outcome.kept, 99.99));
}

}  // namespace

void complain(const std::string& message) { put(stderr, fmt::format("lacuna-convert: {}\n", printable(message))); }

template <class Bytes>
void Terminal::print_line(const std::string& name, const std::string& shape, const Bytes& before, const Bytes& after,
                          const std::string& kept, const std::string& result) const {
  progress_.hide();
  put(stdout, fmt::format("{:<{}}  {:<{}}  {:>12}  {:>12}  {:>7}  {}\n", printable(name), name_width_, shape,
                          shape_width_, before, after, kept, printable(result)));
}

Terminal::Terminal(const std::vector<Plan>& plans, const Options& options)
    : options_(options), shown_plan_(plans.size() == 1 ? plans.data() : nullptr) {
  for (const Plan& plan : plans) {
    for (const Step& step : plan.steps) {
      name_width_ = std::clamp(std::string_view(step.tensor->name).size(), name_width_, widest_name_column);
      shape_width_ = std::max(shape_width_, shape_text(*step.tensor).size());
      all_bytes_ += step.tensor->stored_bytes;
    }
  }
  if (options.edges) put(stdout, plans[0].input.file.metadata().at("edge_list") + "\n");
  print_line<std::string>("tensor", "shape", "bytes before", "bytes after", "kept", "result");
}

void Terminal::show_progress(const std::string& next) {
  const int percent = all_bytes_ == 0 ? 100 : static_cast<int>(100.0 * bytes_before_ / all_bytes_);
  const std::string line = fmt::format("[{:3}%] {}", percent, next);
  progress_.show(line);
  if (std::exchange(shown_tenth_, percent / 10) != percent / 10) progress_.log(line);
}

void Terminal::print_row(const Plan& plan, const Step& step, const Outcome& outcome) {
  if (std::exchange(shown_plan_, &plan) != &plan) {
    progress_.hide();
    put(stdout, fmt::format("{}:\n", printable(plan.place.string())));
  }
  const lacuna_tensor_info& tensor = *step.tensor;
  ++(step.is_copied() ? copied_ : converted_);
  rounded_ += outcome.is_rounded ? 1 : 0;
  drops_quantization_ |= plan.drops_quantization;
  pruned_ += outcome.pruned;
  bytes_before_ += tensor.stored_bytes;
  bytes_after_ += outcome.bytes;
  print_line(tensor.name, shape_text(tensor), tensor.stored_bytes, outcome.bytes, kept_text(outcome),
             result_text(step, options_));
}

void Terminal::print_summary(const std::vector<std::filesystem::path>& left_out) const {
  print_line("total", "", bytes_before_, bytes_after_, "", fmt::format("{} converted, {} copied", converted_, copied_));
  for (const std::filesystem::path& file : left_out) {
    put(stdout,
        fmt::format("Left out {}, which holds weights in another framework's form.\n", printable(file.string())));
  }
  if (pruned_ > 0) {
    put(stdout,
        fmt::format("Pruning by magnitude dropped {} non-zeros. That ruins a language model unless it is retrained.\n",
                    pruned_));
  }
  if (rounded_ > 0) {
    put(stdout, fmt::format("Quantising took the nearest code for each weight of {} tensors, with no calibration.\n",
                            rounded_));
  }
  if (drops_quantization_) {
    put(stdout,
        "The tensors now hold their own scales, and activations are not quantised. In config.json, the old scheme "
        "gets a key that starts with original_.\n");
  }
  if (options_.dry_run) put(stdout, "This was a dry run, and nothing is written.\n");
}

}  // namespace lacuna::convert
