#include "convert/companions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.hpp"

namespace lacuna::convert {
namespace {

// What a quantised weight is multiplied or shifted by. "upscale.weight" is none.
bool is_scale(const Name& name) {
  const bool is_number = name.leaf.find_first_not_of("0123456789") == std::string::npos;
  return is_any(is_number ? name.word(0) : name.leaf, "*scale* *zero* *absmax* scb") ||
         (name.leaf == "weight" && is_any(name.word(0), "scale scales *_scale *_scales"));
}

// The reason for a tensor that is one part of a weight, and no weight itself.
const char* part_of_weight(const Checkpoint& checkpoint, const Name& name) {
  const auto has = [&](const std::string& leaf) { return checkpoint.find(name.module + leaf) != nullptr; };
  const std::string stem = name.leaf.substr(0, name.leaf.rfind('_'));
  if (is_scale(name)) return "scale";
  if (name.leaf.ends_with("_orig") || (name.leaf.ends_with("_mask") && has(stem + "_orig"))) {
    return has(stem + "_mask") ? "weight_orig and weight_mask, which torch.nn.utils.prune.remove joins"
                               : "a weight before its normalisation";
  }
  if (is_any(name.leaf, "weight_g weight_v weight_u") || name.has_word("parametrizations")) {
    return "part of a parametrised weight, such as weight_norm's";
  }
  if (is_any(name.leaf, "*mask*") && (has("weight") || has(stem))) return "the mask of a weight";
  if (is_any(name.leaf, "blocks *_blocks") && (has(stem + "_scales") || has("scales"))) return "packed as MXFP4";
  return nullptr;
}

// These say how the layer's input or output is quantised, and leave the weight's meaning alone.
bool is_of_activations(const std::string& leaf) {
  return is_any(leaf, "input_* output_* act_* activation_* k_scale v_scale kv_scale");
}

// A scale that is itself of 8 bits belongs to a format of blocks, such as MXFP4, whose bytes hold two values each.
bool is_plain_scale(const lacuna_tensor_info& weight, const lacuna_tensor_info& other) {
  const bool is_float = other.type == LACUNA_F32 || other.type == LACUNA_F16 || other.type == LACUNA_BF16;
  const bool fits = other.cols == 1 && (other.rows == 1 || (weight.rank == 2 && other.rows == weight.shape[0]));
  return is_float && fits && is_any(Name(other.name).leaf, "scale scale_weight *weight_scale *weight_scale_inv");
}

}  // namespace

std::vector<const lacuna_tensor_info*> find_companions(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor,
                                                       const Name& name) {
  constexpr std::string_view telling =
      "*scale* *scaling* *zero* *mask* *absmax* *amax* *quant* *offset* *_idx *perm* *codebook* lut scb biases";
  const bool is_weight = is_any(name.leaf, "weight kernel");
  std::vector<const lacuna_tensor_info*> found;
  const auto add = [&](const std::string& start, bool stay_in_module, const auto& test) {
    for (const lacuna_tensor_info* other : checkpoint.starting_with(start, stay_in_module)) {
      if (test(clients::lower_case(other->name + start.size())) && std::ranges::count(found, other) == 0)
        found.push_back(other);
    }
  };
  for (const char* separator : {"_", "."}) {
    add(std::string(tensor.name) + separator, false,
        [&](const std::string& rest) { return is_weight || is_any(rest, telling); });
  }
  if (is_weight) {
    add(name.module, true, [&](const std::string& leaf) { return is_any(leaf, telling) && !is_of_activations(leaf); });
  }
  return found;
}

std::string packed_form(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor) {
  const Name name(tensor.name);
  const auto has = [&](const char* leaf) { return checkpoint.find(name.module + leaf) != nullptr; };
  const std::string& stated = checkpoint.config.quantization;
  if (name.leaf == "qweight" && (has("scales") || has("qzeros"))) {
    if (has("g_idx") || is_any(stated, "*gptq*")) return "GPTQ";
    return is_any(stated, "*awq*") ? "AWQ" : "GPTQ or AWQ";
  }
  if (name.leaf == "weight_packed") {
    if (has("meta")) return "compressed-tensors' marlin-24";
    return has("weight_global_scale") ? "compressed-tensors' nvfp4-pack-quantized" : importable_form;
  }
  if (name.leaf == "compressed" && has("bitmask")) return "compressed-tensors' sparse-bitmask";
  if (name.leaf != "weight") return "";
  if (has("weight.absmax")) return "bitsandbytes' 4-bit";
  return has("SCB") ? "bitsandbytes' 8-bit" : "";
}

Companions companions_of(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor, const Name& name) {
  if (const char* reason = part_of_weight(checkpoint, name)) return {reason};
  if (tensor.rank < 2) return {};
  Companions companions;
  for (const lacuna_tensor_info* other : find_companions(checkpoint, tensor, name)) {
    if (companions.scale != nullptr || !is_plain_scale(tensor, *other)) {
      return {fmt::format("depends on {} ({})", other->name + name.module.size(), other->dtype)};
    }
    companions.scale = other;
  }
  return companions;
}

}  // namespace lacuna::convert
