#include "convert/plan.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "convert/companions.hpp"
#include "convert/failure.hpp"
#include "convert/input_axis.hpp"
#include "convert/pattern.hpp"
#include "convert/selection.hpp"

namespace lacuna::convert {
namespace {

constexpr const char* no_matrix = "no weight matrix";
constexpr const char* perhaps_packed = "quantised, perhaps with two values in a byte";

bool matches(const std::string& glob, const char* name) { return glob == name || fnmatch(glob.c_str(), name, 0) == 0; }

void require_match(const std::vector<Plan>& plans, const char* flag, const std::string& glob) {
  const auto has_match = [&](const std::string& pattern) {
    return std::ranges::any_of(plans, [&](const Plan& plan) {
      return std::ranges::any_of(plan.input.tensors,
                                 [&](const auto& tensor) { return matches(pattern, tensor.name); }) ||
             std::ranges::any_of(plan.quantized,
                                 [&](const auto& weight) { return matches(pattern, weight.info.name); });
    });
  };
  if (has_match(glob)) return;
  const std::string wider = fmt::format("*{}*", glob);
  refuse(fmt::format("{} '{}' matches no tensor{}", flag, glob,
                     has_match(wider) ? fmt::format(": a glob must match the whole name, as '{}' does", wider) : ""));
}

// A loader that is no longer told of the quantisation would run such a weight without its scales.
void require_plain(const Checkpoint& input, const lacuna_tensor_info& tensor) {
  const bool has_companions = tensor.rank >= 2 && !find_companions(input, tensor, Name(tensor.name)).empty();
  if (!has_companions && packed_form(input, tensor).empty()) return;
  refuse(input.place_of(tensor) +
         "it is quantised in a form that cannot be imported, and no loader could run it beside the weights that can");
}

void find_imports(const Handle& host, std::vector<Plan>& plans, const Options& options) {
  std::set<std::filesystem::path> folders;
  for (Plan& plan : plans) {
    plan.quantized = find_quantized_weights(host, plan.input, options);
    if (plan.quantized.empty()) continue;
    if (plan.input.config.has_transforms) {
      refuse(plan.input.path() +
             ": its config.json has a transform_config, without which its weights give wrong results");
    }
    if (options.writes_folder() && !plan.input.config.quantization.empty()) folders.insert(plan.place.parent_path());
  }
  for (Plan& plan : plans) plan.drops_quantization = folders.contains(plan.place.parent_path());
}

class Planner {
 public:
  Planner(const Handle& host, Plan& plan, const Options& options)
      : host_(host),
        plan_(plan),
        input_(plan.input),
        steps_(plan.steps),
        options_(options),
        selection_(host, plan.input) {}

  void choose() {
    std::map<const lacuna_tensor_info*, const QuantizedWeight*> owners;
    for (const QuantizedWeight& weight : plan_.quantized) {
      for (const lacuna_tensor_info* part : weight.parts) owners[part] = &weight;
    }
    for (const lacuna_tensor_info& tensor : input_.tensors) {
      const QuantizedWeight* owner = owners[&tensor];
      if (options_.writes_one_tensor() && reason_of_globs(owner != nullptr ? owner->info : tensor) != nullptr) continue;
      if (owner == nullptr) {
        if (plan_.drops_quantization) require_plain(input_, tensor);
        steps_.push_back({&tensor, reason_to_copy(tensor), Layout::stored(tensor)});
      } else if (owner->codes == &tensor) {
        add_steps(*owner);
      }
    }
    if (options_.writes_one_tensor() && steps_.size() != 1) {
      refuse(fmt::format("{} holds one tensor, but {} are chosen: name one with --include", options_.output,
                         steps_.size()));
    }
    choose_layouts();
    for (Step& step : steps_) {
      check_channels(step);
      if (step.converts()) choose_codes(step);
    }
  }

 private:
  [[nodiscard]] const char* reason_of_globs(const lacuna_tensor_info& tensor) const {
    const auto matches_tensor = [&](const std::string& glob) { return matches(glob, tensor.name); };
    if (std::ranges::any_of(options_.exclude, matches_tensor)) return "excluded";
    if (options_.include.empty() && !input_.is_model() && &tensor != input_.matrix) return "not the main matrix";
    return options_.include.empty() || std::ranges::any_of(options_.include, matches_tensor) ? nullptr : "not included";
  }

  void add_steps(const QuantizedWeight& weight) {
    const std::string reason = reason_to_copy(weight);
    if (reason.empty() || plan_.drops_quantization) {
      if (!weight.has_known_blocks()) {
        refuse(
            fmt::format("{}the blocks of its {}x{} scales are in doubt: config.json must give a group_size, "
                        "block_structure or weight_block_size that fits them",
                        input_.place_of(weight.info), weight.scales->rows, weight.scales->cols));
      }
      steps_.push_back({&weight.info, reason, Layout::stored(weight.info), &weight});
    } else {
      for (const lacuna_tensor_info* part : weight.parts) steps_.push_back({part, reason, Layout::stored(*part)});
    }
  }

  [[nodiscard]] std::string reason_to_copy(const QuantizedWeight& weight) const {
    if (const char* reason = reason_of_globs(weight.info)) return reason;
    if (!options_.include.empty() || weight.info.format != LACUNA_FORMAT_DENSE) return "";
    if (weight.codes->type == LACUNA_I8 && input_.config.quantization.empty()) return perhaps_packed;
    lacuna_tensor_info chosen = weight.info;
    chosen.format = options_.format;  // as a sparse tensor is, it was once chosen as a layer's
    const char* reason = selection_.reason_to_copy(chosen, Name(weight.name), false);
    return reason != nullptr ? reason : "";
  }

  // The last flag wins. One without a glob applies to the weights of its rank.
  [[nodiscard]] const LayoutOption* given_layout(const lacuna_tensor_info& tensor) const {
    const LayoutOption* found = nullptr;
    for (const LayoutOption& given : options_.layouts) {
      if (given.glob.empty() ? given.layout.axes.size() == tensor.rank : matches(given.glob, tensor.name))
        found = &given;
    }
    return found;
  }

  // A sparse tensor that only changes its format or type has been chosen before, and keeps its matrix.
  [[nodiscard]] bool is_only_recoded(const lacuna_tensor_info& tensor) const {
    const bool stays_2_4 =
        tensor.format == LACUNA_FORMAT_2_4 && options_.prune == LACUNA_PRUNE_STRIP && options_.sparsity == 0;
    return tensor.format != LACUNA_FORMAT_DENSE && (!options_.drops_values() || stays_2_4);
  }

  [[nodiscard]] std::string reason_to_copy(const lacuna_tensor_info& tensor) const {
    if (const char* reason = reason_of_globs(tensor)) return reason;
    if (!input_.is_model() || is_only_recoded(tensor)) return "";
    if (stays_dense(tensor, options_) && options_.writes_one_tensor()) return "";
    if (const std::string form = packed_form(input_, tensor); !form.empty()) {
      refuse(fmt::format("{}it is packed in {} form, {}", input_.place_of(tensor), form,
                         form == importable_form
                             ? "which is imported only with --to 2:4 or --to bitmap, with codes of 4 or 8 "
                               "bits, and with scales, zero points and a config.json that fit its shape"
                             : "which cannot be converted: start from the model's unpacked weights"));
    }
    const Name name(tensor.name);
    const Companions companions = companions_of(input_, tensor, name);
    if (!companions.reason_to_copy.empty()) return companions.reason_to_copy;
    if (tensor.rank < 2 || tensor.rows == 0 || tensor.cols == 0) return no_matrix;
    if (tensor.type == stored_type || tensor.type == LACUNA_I32) return "no type of weights";
    if (companions.scales_rows() && options_.compares_rows()) return "its rows have different scales";
    if (options_.include.empty()) {
      const LayoutOption* given = given_layout(tensor);
      const bool has_layout = given != nullptr && !given->glob.empty();
      if (const char* reason = selection_.reason_to_copy(tensor, name, has_layout)) return reason;
      if (may_be_packed(tensor, companions)) return perhaps_packed;
    }
    return stays_dense(tensor, options_) && type_after(tensor, options_) == tensor.type ? "already dense" : "";
  }

  [[nodiscard]] bool may_be_packed(const lacuna_tensor_info& tensor, const Companions& companions) const {
    const std::string& stated = input_.config.quantization;
    return tensor.type == LACUNA_I8 && (companions.scale != nullptr || !stated.empty()) &&
           !is_any(stated, "*int-quantized*");
  }

  void choose_layouts() {
    std::vector<Step*> open;
    std::vector<const lacuna_tensor_info*> weights;
    for (Step& step : steps_) {
      const lacuna_tensor_info& tensor = *step.tensor;
      if (!step.converts() || (options_.format == LACUNA_FORMAT_DENSE && !options_.drops_values())) continue;
      if (const LayoutOption* given = given_layout(tensor)) {
        if (given->layout.axes.size() != tensor.rank) {
          refuse(fmt::format("{}it has {} axes, but --layout names {}", input_.place_of(tensor), tensor.rank,
                             given->layout.axes.size()));
        }
        step.layout = given->layout;
      } else if (step.quantized != nullptr) {
        if (step.quantized->is_packed() || tensor.format != LACUNA_FORMAT_DENSE) continue;  // these are [out, in]
        open.push_back(&step);
        weights.push_back(step.quantized->codes);
      } else if (input_.is_model() && !is_only_recoded(tensor) && tensor.axes == nullptr && tensor.batch_rank == 0) {
        open.push_back(&step);
        weights.push_back(&tensor);
      }
    }
    std::vector<Layout> layouts = learn_layouts(host_, input_, weights);
    for (size_t i = 0; i < open.size(); ++i) open[i]->layout = std::move(layouts[i]);
  }

  // Unless a convolution's channels fill whole groups, a group of its matrix would span two taps.
  void check_channels(Step& step) const {
    const bool needs_groups = options_.format == LACUNA_FORMAT_2_4 || options_.prune != LACUNA_PRUNE_NONE;
    const lacuna_tensor_info& tensor = *step.tensor;
    if (!step.converts() || !needs_groups || !step.layout.has_taps() || step.layout == Layout::stored(tensor)) return;
    const int64_t channels = tensor.shape[step.layout.input_axis()];
    if (channels % 4 == 0 || channels == laid_out(tensor, step.layout).cols) return;
    const bool would_lose_pattern = channels > 2 && is_2_4_along(host_, input_, tensor, step.layout.input_axis());
    if (options_.include.empty() || would_lose_pattern) {
      step.reason_to_copy = fmt::format("its {} input channels do not fill groups of four", channels);
    }
  }

  // A tensor keeps its codes, unless the options ask for others.
  void choose_codes(Step& step) const {
    const lacuna_tensor_info& tensor = *step.tensor;
    const std::string place = input_.place_of(tensor);
    const lacuna_type type = type_after(tensor, options_);
    if (options_.makes_compact() && !has_compact_form(type)) {
      refuse(fmt::format("{}its type would be {}, but {} needs --type f16, bf16 or f32", place, lacuna_type_name(type),
                         options_.codes != LACUNA_CODES_NONE ? "--codes" : "--to bitmap"));
    }
    const bool keeps_layout = step.layout == Layout::stored(tensor);
    bool can_keep =
        tensor.format == options_.format && is_only_recoded(tensor) && keeps_layout && has_compact_form(type);
    if (step.quantized != nullptr) {
      if (!keeps_layout) refuse(place + "it is [in,out], but a quantised weight is imported only as [out,in]");
      can_keep = step.quantized->obstacle.empty();
      if (!can_keep && options_.codes == LACUNA_CODES_NONE) {
        refuse(fmt::format(
            "{}{}, so it cannot be imported exactly: leave it out with --exclude, or quantise it anew with --codes",
            place, step.quantized->obstacle));
      }
    }
    const bool asks_for_same = options_.codes == tensor.codes && (!options_.zero_points || tensor.zero_points != 0) &&
                               options_.group_size.value_or(tensor.group_size) == tensor.group_size;
    step.keeps_codes =
        tensor.codes != LACUNA_CODES_NONE && can_keep && (options_.codes == LACUNA_CODES_NONE || asks_for_same);
  }

  const Handle& host_;
  const Plan& plan_;
  const Checkpoint& input_;
  std::vector<Step>& steps_;
  const Options& options_;
  Selection selection_;
};

void require_work(const std::vector<Plan>& plans, const Options& options) {
  const Checkpoint& first = plans[0].input;
  const bool is_repacked = first.is_sharded() || (first.is_model() && !first.is_safetensors());
  const bool only_repacks = is_repacked && !options.writes_folder() && options.format == LACUNA_FORMAT_DENSE;
  std::map<std::string, std::vector<const char*>> by_reason;
  for (const Plan& plan : plans) {
    for (const Step& step : plan.steps) {
      if (step.converts() || only_repacks) return;
      by_reason[step.reason_to_copy].push_back(step.tensor->name);
    }
  }
  if (by_reason.size() > 1) by_reason.erase("not included");
  if (by_reason.size() > 1) by_reason.erase(no_matrix);
  std::string reasons;
  for (const auto& [reason, names] : by_reason) {
    reasons += fmt::format("{}{} ('{}'{})", reasons.empty() ? "" : "; ", reason, names[0],
                           names.size() == 1 ? "" : fmt::format(" and {} more", names.size() - 1));
  }
  const std::string& stated = plans[0].input.config.quantization;
  if (!stated.empty()) reasons += fmt::format(". config.json names the quantisation '{}'", stated);
  if (options.include.empty() && options.format != LACUNA_FORMAT_DENSE)
    reasons += ". --include chooses tensors by name";
  refuse(fmt::format("{}: nothing would be converted: {}", options.input,
                     by_reason.empty() ? "it has no tensor" : reasons));
}

}  // namespace

void choose_steps(const Handle& host, std::vector<Plan>& plans, const Options& options) {
  find_imports(host, plans, options);
  for (const std::string& glob : options.include) require_match(plans, "--include", glob);
  for (const std::string& glob : options.exclude) require_match(plans, "--exclude", glob);
  for (const LayoutOption& given : options.layouts) {
    if (!given.glob.empty()) require_match(plans, "--layout", given.glob);
  }
  for (Plan& plan : plans) Planner(host, plan, options).choose();
  require_work(plans, options);
}

}  // namespace lacuna::convert
