#include "convert/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace lacuna::convert {
namespace {

// What a quantised weight is multiplied or shifted by. "upscale.weight" is none.
bool is_scale(std::string name) {
  name.erase(name.find_last_not_of(".0123456789") + 1);
  return is_named(name.substr(name.rfind('.') + 1), {"*scale*", "*zero*", "*absmax*", ".scb."}) ||
         is_named(name, {"*[._]scale.weight.", "*[._]scales.weight."});
}

const char* reason_to_copy_by_default(const lacuna_tensor_info& tensor) {
  if (is_named(tensor.name,
               {"*lm_head*", "*.head.*", "*.classifier.*", "*.output_layer.*", "*.predictions.decoder.*",
                "*.embed_out.*", ".output.weight.", "*model.output.weight.", ".score.*", ".fc.*", ".proj_out.*"})) {
    return "output head";
  }
  if (is_named(tensor.name,
               {"*embed*", "*[._]emb.*", "*.wte.*", "*.wpe.*", "*.shared.weight.", "*_token.", "*_tokens."})) {
    return "embedding";
  }
  if (tensor.cols == 1 || is_named(tensor.name, {"*bias*", "*mask.", "*.a_log."})) return "no weight matrix";
  return nullptr;
}

}  // namespace

bool is_named(const std::string& name, std::initializer_list<const char*> globs) {
  const std::string dotted = std::string(".").append(name).append(".");
  return std::ranges::any_of(globs, [&](const char* glob) { return fnmatch(glob, dotted.c_str(), FNM_CASEFOLD) == 0; });
}

bool matches(const std::string& glob, const std::string& name) {
  return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

const char* reason_of_globs(const lacuna_tensor_info& tensor, const Options& options) {
  const auto matches_tensor = [&](const std::string& glob) { return matches(glob, tensor.name); };
  if (std::ranges::any_of(options.exclude, matches_tensor)) return "excluded";
  if (!options.include.empty() && std::ranges::none_of(options.include, matches_tensor)) return "not included";
  return nullptr;
}

const char* reason_to_copy(const lacuna_tensor_info& tensor, const Options& options) {
  if (is_scale(tensor.name)) return "scale";
  if (const char* reason = reason_of_globs(tensor, options)) return reason;
  if (tensor.format != LACUNA_FORMAT_DENSE) return nullptr;
  if (tensor.rank < 2 || tensor.rows == 0 || tensor.cols == 0) return "no weight matrix";
  if (tensor.type == stored_type || tensor.type == LACUNA_I32) return "no type of weights";
  return options.include.empty() ? reason_to_copy_by_default(tensor) : nullptr;
}

}  // namespace lacuna::convert
