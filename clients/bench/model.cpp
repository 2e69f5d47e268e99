#include "bench/model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "convert/companions.hpp"
#include "convert/input_axis.hpp"
#include "convert/input_folder.hpp"
#include "convert/selection.hpp"

namespace lacuna::clients::bench {
namespace {

namespace fs = std::filesystem;
using convert::Checkpoint;
using convert::Layout;
using Weights = std::vector<const lacuna_tensor_info*>;

// Empty for a layer that is timed.
std::string why_skipped(const Checkpoint& checkpoint, const convert::Selection& selection,
                        const lacuna_tensor_info& tensor) {
  const std::string packing = convert::packed_form(checkpoint, tensor);
  if (!packing.empty()) return fmt::format("packed in {} form", packing);
  if (const char* reason = selection.reason_to_copy(tensor, convert::Name(tensor.name), false)) return reason;
  const bool has_products = tensor.type != lacuna_type{} && tensor.type != LACUNA_I32;
  return has_products ? "" : fmt::format("Lacuna multiplies no {}", tensor.dtype);
}

// A doubt that stops a conversion only turns a shape round here, so PyTorch's order settles it.
std::vector<Layout> layouts_of(const Handle& host, const Checkpoint& checkpoint, const Weights& weights,
                               std::vector<std::string>& warnings) {
  Weights open = weights;
  std::erase_if(open,
                [](const lacuna_tensor_info* weight) { return weight->axes != nullptr || weight->batch_rank > 0; });
  std::vector<Layout> learned;
  try {
    learned = convert::learn_layouts(host, checkpoint, open);
  } catch (const Error& doubt) {
    const std::string_view message = doubt.what();
    warnings.push_back(
        fmt::format("{}. All weights are taken as [out, in]", message.substr(0, message.rfind(". Settle"))));
  }
  std::vector<Layout> layouts;
  size_t next = 0;
  for (const lacuna_tensor_info* weight : weights) {
    Layout& layout = layouts.emplace_back(Layout::stored(*weight));
    if (next < learned.size() && open[next] == weight) {
      layout = learned[next++];
    } else if (convert::form_of(checkpoint, *weight, convert::Name(weight->name)) == convert::Form::experts) {
      layout.batch_rank = 1;
    }
  }
  return layouts;
}

// PyTorch keeps a token's features together, in the input and in the output.
Case layer_of(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor, const Layout& layout) {
  const lacuna_tensor_info matrix = convert::laid_out(tensor, layout);
  Case layer{.count = matrix.batch_count,
             .m = matrix.rows,
             .k = matrix.cols,
             .trans_a = layout.output_axis() < layout.input_axis(),
             .order = Order::col_major,
             .a_type = tensor.type,
             .b_type = tensor.type,
             .d_type = default_output_type(tensor.type)};
  if (const lacuna_tensor_info* bias = checkpoint.bias_of(tensor)) {
    layer.bias = Bias::per_row;
    if (bias->type == LACUNA_F16 || bias->type == LACUNA_BF16) layer.bias_type = bias->type;
  }
  return layer;
}

// "q_proj" for "model.layers.3.self_attn.q_proj.weight".
std::string short_name(const lacuna_tensor_info& tensor) {
  const convert::Name name(tensor.name);
  if (name.module.empty() || !convert::is_any(name.leaf, "weight kernel")) return name.leaf;
  const std::string last = convert::Name(name.module.substr(0, name.module.size() - 1)).leaf;
  const bool is_number = last.find_first_not_of("0123456789") == std::string::npos;
  return is_number && !name.words.empty() ? name.words.back() : last;
}

// The layers that are one product.
struct Layers {
  Case product;  // with a count of 1
  int64_t count = 0;
  std::vector<std::string> names{};
};

void add_layer(std::vector<Layers>& all, Case layer, const std::string& name) {
  const int64_t count = std::exchange(layer.count, 1);
  auto same = std::ranges::find(all, layer, &Layers::product);
  if (same == all.end()) same = all.insert(same, {layer});
  same->count += count;
  if (std::ranges::count(same->names, name) == 0) same->names.push_back(name);
}

std::string joined_names(const std::vector<std::string>& names) {
  constexpr size_t most = 4;
  if (names.size() <= most) return fmt::format("{}", fmt::join(names, "+"));
  return fmt::format("{}+{}+{} more", names[0], names[1], names.size() - 2);
}

void add_cases(SizeFile& file, const std::string& set, Checkpoint& checkpoint, const std::vector<int64_t>& tokens) {
  checkpoint.headers_only = true;
  const Handle host(LACUNA_DEVICE_HOST);
  const convert::Selection selection(host, checkpoint);
  Weights weights;
  std::map<std::string, Weights> skipped;
  for (const lacuna_tensor_info& tensor : checkpoint.tensors) {
    if (tensor.rank < 2 || tensor.rows == 0 || tensor.cols == 0) continue;
    const std::string reason = why_skipped(checkpoint, selection, tensor);
    (reason.empty() ? weights : skipped[reason]).push_back(&tensor);
  }
  for (const auto& [reason, tensors] : skipped) {
    const std::string named =
        fmt::format("{} ('{}'{})", reason, tensors[0]->name, tensors.size() > 1 ? " and others" : "");
    file.skipped[{set, "", named}] = std::ssize(tensors);
  }

  const std::vector<Layout> layouts = layouts_of(host, checkpoint, weights, file.warnings);
  std::vector<Layers> all;
  for (size_t i = 0; i < weights.size(); ++i) {
    add_layer(all, layer_of(checkpoint, *weights[i], layouts[i]), short_name(*weights[i]));
  }
  for (const int64_t n : tokens) {
    for (const Layers& layers : all) {
      Case& product = file.cases.emplace_back(layers.product);
      product.set = set;
      product.name = joined_names(layers.names);
      product.count = layers.count;
      product.n = n;
    }
  }
  file.sources.insert(file.sources.end(), checkpoint.info.paths, checkpoint.info.paths + checkpoint.info.path_count);
  file.sources.push_back(fs::path(checkpoint.path()).replace_filename("config.json"));
}

}  // namespace

bool names_a_model(const std::string& path) {
  std::error_code unreachable;
  return fs::is_directory(path, unreachable) || !convert::checkpoint_stem(path).empty();
}

SizeFile model_cases(const std::string& path, const std::vector<int64_t>& tokens) try {
  SizeFile file;
  if (!fs::is_directory(path)) {
    Checkpoint checkpoint(path);
    add_cases(file, fs::path(convert::checkpoint_stem(path)).stem(), checkpoint, tokens);
    return file;
  }
  convert::InputFolder folder = convert::read_folder(path, {});
  const std::string model = fs::canonical(path).filename();
  for (convert::Plan& plan : folder.plans) {
    add_cases(file, folder.plans.size() == 1 ? model : model + '/' + plan.place.string(), plan.input, tokens);
  }
  return file;
} catch (const Error& error) {
  throw BadSizeFile(error.what());
}

}  // namespace lacuna::clients::bench
