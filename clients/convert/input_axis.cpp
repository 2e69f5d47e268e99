#include "convert/input_axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "convert/companions.hpp"
#include "convert/failure.hpp"
#include "convert/pattern.hpp"
#include "convert/selection.hpp"

namespace lacuna::convert {
namespace {

// The order of a weight's last two axes.
enum Order : uint8_t { out_in, in_out };

// The weights of one family in one checkpoint come from one kind of module, and so have one order.
enum class Family : uint8_t { linear, gpt_2, flax, experts };

// The values of model_type for which c_attn, c_fc and c_proj are transformers' Conv1D, and for which they are Linear.
constexpr std::string_view conv1d_models = "gpt2 openai-gpt imagegpt decision_transformer gpt-sw3 jais btlm backpack*";
constexpr std::string_view linear_models = "gpt_neo gpt_bigcode starcoder2 qwen exaone nanochat";
constexpr std::string_view in_out_experts = "gpt_oss llama4* aria*";

struct Sign {
  Order order;
  std::string source;
};

struct Weight {
  const lacuna_tensor_info& tensor;
  Name name;
  Family family;
  std::vector<Sign> signs;  // apart from its name

  [[nodiscard]] int64_t extent(int from_end) const { return tensor.shape[tensor.rank - 1 - from_end]; }
};

Layout layout_of(const std::string& text) { return Layout::parse(text).value_or(Layout{}); }

std::string order_text(const Weight& weight, Order order) {
  return std::string(weight.family == Family::experts ? "batch," : "") + (order == out_in ? "out,in" : "in,out");
}

[[noreturn]] void ask_for_layout(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor,
                                 const std::string& cause, const std::string& one, const std::string& other) {
  // The glob stands for the same weight in every block.
  std::string glob;
  for (const char letter : std::string_view(tensor.name)) {
    const bool is_number = std::isdigit(static_cast<unsigned char>(letter)) != 0;
    if (!is_number || !glob.ends_with(".*")) glob += is_number && glob.ends_with('.') ? '*' : letter;
  }
  refuse(fmt::format("{0}its input axis is in doubt: {1}. Settle it with --layout '{2}={3}' or --layout '{2}={4}'",
                     checkpoint.place_of(tensor), cause, glob, one, other));
}

// The order in which the outputs have this extent, unless both axes have it or neither has.
std::optional<Order> order_with_outputs(const Weight& weight, int64_t outputs) {
  if ((weight.extent(1) == outputs) == (weight.extent(0) == outputs)) return std::nullopt;
  return weight.extent(1) == outputs ? out_in : in_out;
}

// An expert's first layer reads the model's hidden size, and its last one writes that.
std::optional<Order> order_by_hidden_size(const Weight& weight, int64_t hidden_size) {
  const std::string layer = weight.name.leaf == "weight"
                                ? Name(weight.name.module.substr(0, weight.name.module.size() - 1)).leaf
                                : weight.name.leaf;
  const std::optional<Order> order = order_with_outputs(weight, hidden_size);
  if (!order || is_any(layer, "*down* w2* *fc2* wo output* out_*")) return order;
  if (!is_any(layer, "*up* *gate* w1* w3* v1 *fc1* wi* input* in_*")) return std::nullopt;
  return *order == out_in ? in_out : out_in;
}

void add_signs_of_config(const Config& config, Weight& weight) {
  for (const std::string& type : config.model_types) {
    const auto add_if = [&](Family family, std::string_view types, Order order) {
      if (weight.family != family || !is_any(type, types)) return;
      weight.signs.push_back({order, fmt::format("config.json's model_type '{}'", type)});
    };
    add_if(Family::gpt_2, conv1d_models, in_out);
    add_if(Family::gpt_2, linear_models, out_in);
    add_if(Family::experts, in_out_experts, in_out);
  }
  if (weight.family != Family::experts) return;
  if (const auto order = order_by_hidden_size(weight, config.hidden_size)) {
    weight.signs.push_back({*order, "config.json's hidden size"});
  }
}

Weight read_signs(const Handle& host, const Checkpoint& checkpoint, const lacuna_tensor_info& tensor,
                  const Name& name) {
  Weight weight{tensor, name, Family::linear, {}};
  if (is_any(name.word(0), "c_attn c_fc c_proj q_attn")) weight.family = Family::gpt_2;
  if (name.leaf == "kernel") weight.family = Family::flax;
  if (tensor.rank == 3) weight.family = Family::experts;
  add_signs_of_config(checkpoint.config, weight);
  if (const lacuna_tensor_info* bias = checkpoint.bias_of(tensor)) {
    const int64_t outputs = bias->rows * bias->cols / (tensor.rank == 3 && bias->rank > 1 ? tensor.shape[0] : 1);
    if (const auto order = order_with_outputs(weight, outputs)) weight.signs.push_back({*order, "its bias"});
  }
  if (companions_of(checkpoint, tensor, name).scales_rows()) weight.signs.push_back({out_in, "its scale"});
  const auto last = static_cast<int32_t>(tensor.rank - 1);
  if (const auto axis = axis_of_pattern(host, checkpoint, tensor, last, last - 1)) {
    weight.signs.push_back({*axis == last ? out_in : in_out, "its 2:4 pattern"});
  }
  return weight;
}

// Only PyTorch's models use these names. One such as "dense" or "fc1" is any framework's, and yields to other signs.
std::optional<Order> order_by_name(const Weight& weight) {
  if (weight.family == Family::flax) return in_out;
  const bool is_pytorch = is_any(weight.name.word(0), "*_proj to_* query key value query_key_value") ||
                          is_any(weight.name.leaf, "*_proj_weight weight_*");
  return weight.family == Family::linear && is_pytorch ? std::optional(out_in) : std::nullopt;
}

// For each order, a weight of the family that its own signs show to have it.
using Witnesses = std::array<const Weight*, 2>;

Order decide(const Checkpoint& checkpoint, const Weight& weight, const Witnesses& family) {
  const auto ask = [&](const std::string& cause) {
    ask_for_layout(checkpoint, weight.tensor, cause, order_text(weight, out_in), order_text(weight, in_out));
  };
  std::vector<Sign> signs = weight.signs;
  const bool is_used_both_ways =
      weight.family == Family::gpt_2 || weight.family == Family::experts || family[in_out] != nullptr;
  if (signs.empty() && (family[out_in] == nullptr) != (family[in_out] == nullptr)) {
    const Order order = family[out_in] != nullptr ? out_in : in_out;
    signs.push_back({order, fmt::format("the tensor '{}'", family[order]->tensor.name)});
    if (weight.family == Family::linear) signs.push_back({out_in, "its name"});
  }
  if (const auto order = order_by_name(weight)) signs.push_back({*order, "its name"});
  if (signs.empty() && is_used_both_ways) ask("its name is used both ways, and no config.json, bias or pattern tells");
  for (const Sign& sign : signs) {
    if (sign.order == signs[0].order) continue;
    ask(fmt::format("{} says [{}], but {} says [{}]", signs[0].source, order_text(weight, signs[0].order), sign.source,
                    order_text(weight, sign.order)));
  }
  return signs.empty() ? out_in : signs[0].order;
}

Layout layout_with_taps(const Handle& host, const Checkpoint& checkpoint, const lacuna_tensor_info& tensor,
                        const Name& name, Form form) {
  std::string taps;
  for (size_t axis = 2; axis < tensor.rank; ++axis) taps += ",k";
  if (form == Form::unknown) {
    if (!is_any(name.leaf, "weight kernel")) return Layout::stored(tensor);
    ask_for_layout(checkpoint, tensor, "it is not known as a convolution or a stack of experts", "out,in" + taps,
                   tensor.rank == 3 ? "batch,out,in" : "out" + taps + ",in");
  }
  if (name.leaf == "kernel") return layout_of(taps.substr(1) + ",in,out");
  const std::array texts{"out,in" + taps, "in,out" + taps};
  const Order order = form == Form::convolution ? out_in : in_out;
  const Layout layout = layout_of(texts[order]);
  // A filter of one channel is grouped along its taps, whatever its pattern.
  const bool has_channels = tensor.shape[layout.input_axis()] > 1;
  if (has_channels &&
      axis_of_pattern(host, checkpoint, tensor, layout.input_axis(), layout.output_axis()) == layout.output_axis()) {
    ask_for_layout(checkpoint, tensor, fmt::format("it looks like [{}], but is 2:4 along its outputs", texts[order]),
                   texts[out_in], texts[in_out]);
  }
  return layout;
}

}  // namespace

std::vector<Layout> learn_layouts(const Handle& host, const Checkpoint& checkpoint,
                                  const std::vector<const lacuna_tensor_info*>& weights) {
  std::vector<Layout> layouts(weights.size());
  std::map<size_t, Weight> matrices;
  std::map<Family, Witnesses> witnesses;
  for (size_t i = 0; i < weights.size(); ++i) {
    const lacuna_tensor_info& tensor = *weights[i];
    const Name name(tensor.name);
    const Form form = form_of(checkpoint, tensor, name);
    if (form != Form::matrix && form != Form::experts) {
      layouts[i] = layout_with_taps(host, checkpoint, tensor, name, form);
      continue;
    }
    const Weight& weight = matrices.emplace(i, read_signs(host, checkpoint, tensor, name)).first->second;
    for (const Sign& sign : weight.signs) witnesses[weight.family][sign.order] = &weight;
  }
  // A weight whose own signs conflict is named before those that would have followed it.
  for (const bool has_signs : {true, false}) {
    for (const auto& [i, weight] : matrices) {
      if (weight.signs.empty() == has_signs) continue;
      layouts[i] = layout_of(order_text(weight, decide(checkpoint, weight, witnesses[weight.family])));
    }
  }
  return layouts;
}

}  // namespace lacuna::convert
