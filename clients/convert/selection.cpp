#include "convert/selection.hpp"

#include <algorithm>

#include "convert/pattern.hpp"

namespace lacuna::convert {
namespace {

// A layer's name is a linear layer's if one of its pieces is among these.
constexpr std::string_view linear_pieces =
    "*proj *projection* project *linear* lin *dense* fc ff ffn mlp qkv kv qk q k v o query key value attn attention "
    "w wi wo wq wk wv wkv wqkv up down upscale out output in input receptance hidden layer layers net intermediate "
    "pwconv reduction expand l";
// PyTorch's Sequential numbers its layers, so these words name a layer's container.
constexpr std::string_view containers = "model module features seq sequential main blocks encoder decoder experts";

bool is_weight(const Name& name) {
  return is_any(name.leaf, "weight kernel *_proj_weight weight_ih* weight_hh* weight_hr*");
}

bool is_router(const Name& name) {
  return name.has_word("router *_router router_* routing* gating*") || is_any(name.leaf, "router* gate gate_weight") ||
         is_any(name.word(0), "gate *_gate wg gate_inp") || is_any(name.word(1), "gate");
}

bool is_head(const Name& name) {
  return name.has_word(
             "head heads *_head *_heads head_* lmhead *classifier* cls pooler *predictor* *predictions* *logit* "
             "unembed* embed_out qa_outputs vocab_* output_layer final_layer final_conv conv_out conv_seg outc") &&
         !name.has_word("*attention_head* *attn_head*");
}

bool is_table(const Name& name) {
  const auto names_table = [](std::string_view word) {
    return !word.ends_with("proj") &&
           (is_any(word, "*embed* *codebook* *table*") || has_piece(word, "emb embd wte wpe"));
  };
  return names_table(name.leaf) || names_table(name.word(0)) || names_table(name.word(1)) ||
         is_any(name.word(0), "shared *_token *_tokens *_bias *lookup*") ||
         is_any(name.leaf, "*_token *_tokens *_cached");
}

// What the name says, where that is something which stays exact.
const char* reason_in_name(const Name& name) {
  if (name.has_word("lora lora_* *_lora") || is_any(name.leaf, "lora_*")) return "low-rank adapter";
  if (is_router(name)) return "router or gate";
  if (is_head(name)) return "output head";
  if (is_table(name)) return "embedding or table";
  return is_any(name.word(0), "*norm") || has_piece(name.word(0), "ln bn gn grn") ? "norm" : nullptr;
}

bool is_in_block(const Name& name) { return name.is_numbered || has_piece(name.word(1), "attn attention mlp ffn"); }

bool names_convolution(const Name& name) { return is_any(name.word(0), "*conv*"); }

bool names_transposed_convolution(const Name& name) {
  return name.has_word(
             "*deconv* *convtr* *conv_tr* *transposed* *transpose_conv* *trans_conv* tconv convt upconv "
             "up_conv upscale_conv *upscaling") ||
         is_any(name.word(0), "up ups upsample upsampler upsamples upsample_layers");
}

// The bias, or else the norm that follows in a Sequential, has one value for each output. 0 if there is neither.
int64_t output_channels(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor, const Name& name) {
  if (const lacuna_tensor_info* bias = checkpoint.bias_of(tensor)) return bias->rows * bias->cols;
  const size_t digits = name.module.find_last_not_of("0123456789", name.module.size() - 2) + 1;
  constexpr size_t most_digits = 6;
  if (digits + 1 >= name.module.size() || name.module.size() - digits > most_digits) return 0;
  const std::string next = std::to_string(std::stoi(name.module.substr(digits)) + 1);
  const lacuna_tensor_info* norm = checkpoint.find(name.module.substr(0, digits) + next + ".running_mean");
  return norm == nullptr ? 0 : norm->rows;
}

bool is_from_mlx(const lacuna_file_info& info) {
  for (size_t i = 0; i < info.metadata_count; ++i) {
    if (is_any(info.metadata_keys[i], "format") && is_any(info.metadata_values[i], "mlx")) return true;
  }
  return false;
}

}  // namespace

Form form_of(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor, const Name& name) {
  if (tensor.rank == 2) return Form::matrix;
  const bool is_in_mixture = name.has_word("*expert* *moe* switch_mlp") || is_any(name.leaf, "*expert*") ||
                             is_any(name.word(0), "input_linear output_linear");
  if (tensor.rank == 3 && is_in_mixture && !names_convolution(name)) return Form::experts;
  if (tensor.rank > 5 || !is_weight(name)) return Form::unknown;
  if (name.leaf == "kernel") {
    return names_convolution(name) && !is_any(name.word(0), "*transpose* *depthwise*") ? Form::convolution
                                                                                       : Form::unknown;
  }
  const lacuna_tensor_info* bias = checkpoint.bias_of(tensor);
  if ((bias != nullptr && bias->rank != 1) || is_from_mlx(checkpoint.info)) return Form::unknown;
  const int64_t outputs = output_channels(checkpoint, tensor, name);
  const bool is_square = tensor.shape[0] == tensor.shape[1];
  if (outputs != 0 && outputs != tensor.shape[0]) {
    return outputs == tensor.shape[1] ? Form::transposed_convolution : Form::unknown;
  }
  if (outputs != 0 && !is_square) return Form::convolution;
  if (names_transposed_convolution(name)) return Form::transposed_convolution;
  constexpr int64_t widest_kernel = 11;  // of a convolution that is told by its shape alone
  const bool has_kernel = *std::max_element(tensor.shape + 2, tensor.shape + tensor.rank) <= widest_kernel;
  return names_convolution(name) || outputs != 0 || has_kernel ? Form::convolution : Form::unknown;
}

Selection::Selection(const Handle& host, const Checkpoint& checkpoint) : host_(host), checkpoint_(checkpoint) {
  for (const lacuna_tensor_info& tensor : checkpoint.tensors) {
    if (tensor.rank < 2) continue;
    const Name name(tensor.name);
    if (!is_weight(name)) continue;
    ++weights_;
    has_blocks_ = has_blocks_ || (name.is_numbered && reason_in_name(name) == nullptr);
    has_biases_ = has_biases_ || checkpoint.bias_of(tensor) != nullptr;
  }
}

const char* Selection::reason_to_copy(const lacuna_tensor_info& tensor, const Name& name, bool has_layout) const {
  if (const char* reason = reason_in_name(name)) return reason;
  if (is_any(name.leaf, "*bias* *mask* a_log")) return "no weight of a layer";
  const Form form = form_of(checkpoint_, tensor, name);
  if (form == Form::experts) {
    const bool is_known = is_weight(name) || has_piece(name.leaf, linear_pieces);
    return is_known ? nullptr : "no weight of a layer";
  }
  if (!is_weight(name)) {
    const bool is_bare_matrix =
        name.module.empty() && (checkpoint_.tensors.size() == 1 || has_piece(name.leaf, "w matrix"));
    const bool was_chosen_before = tensor.format != LACUNA_FORMAT_DENSE;
    return (form == Form::matrix && is_bare_matrix) || was_chosen_before ? nullptr : "no weight of a layer";
  }
  if (is_last_layer(name)) return "may be an output head";
  if (has_layout) return nullptr;
  if (form == Form::matrix) return doubt_of_matrix(tensor, name);
  if (form == Form::convolution) return doubt_of_convolution(tensor, name);
  return form == Form::transposed_convolution ? "transposed convolution" : "its axes are not known";
}

// Heads have all sorts of names, but lie outside a model's blocks, where few other layers do.
bool Selection::is_last_layer(const Name& name) const {
  if (is_in_block(name) || name.leaf.starts_with("weight_") || weights_ == 1) return false;
  const std::string_view word = name.word(0);
  const bool has_number =
      name.module.size() > 1 && std::isdigit(static_cast<unsigned char>(name.module.end()[-2])) != 0;
  if (is_any(word, "fc output outputs out score proj_out decoder generator")) return !has_number;
  if (!has_blocks_ || is_any(word, "*conv* downsample layer layers dense upscale")) return false;
  const bool is_inner_layer = is_any(word, "q_proj k_proj v_proj o_proj qkv* gate_* up* down* c_* query key value") ||
                              (has_number && has_piece(word, "fc linear w"));
  return !is_inner_layer;
}

const char* Selection::doubt_of_matrix(const lacuna_tensor_info& tensor, const Name& name) const {
  if (tensor.shape[1] == 1) return "no weight of a layer";
  // An embedding has no bias, and Flax does not call it a kernel.
  if (name.leaf != "weight" || checkpoint_.bias_of(tensor) != nullptr) return nullptr;
  const bool starts_sequence = ("." + name.module).ends_with(".0.") && !is_in_block(name);
  if (starts_sequence && has_biases_) return "may be an embedding";
  if (name.words.empty() || has_piece(name.word(0), linear_pieces) || is_any(name.word(0), containers)) return nullptr;
  if (tensor.format != LACUNA_FORMAT_DENSE || checkpoint_.tensors.size() == 1) return nullptr;
  return axis_of_pattern(host_, checkpoint_, tensor, 0, 1) ? nullptr : "not known as a linear layer";
}

const char* Selection::doubt_of_convolution(const lacuna_tensor_info& tensor, const Name& name) const {
  const bool is_kernel_first = name.leaf == "kernel";
  const int64_t channels = tensor.shape[is_kernel_first ? tensor.rank - 2 : 1];
  if (channels == 1) return "depthwise filter";
  if (is_kernel_first) return nullptr;
  // A transposed convolution has the same shape, and nearly always a kernel that its stride of 2 or 4 divides.
  const bool is_certain = tensor.shape[0] != channels && output_channels(checkpoint_, tensor, name) != 0;
  const bool is_even =
      std::any_of(tensor.shape + 2, tensor.shape + tensor.rank, [](int64_t taps) { return taps % 2 == 0; });
  return is_even && !is_certain ? "may be a transposed convolution" : nullptr;
}

}  // namespace lacuna::convert
