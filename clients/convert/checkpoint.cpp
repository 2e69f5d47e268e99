#include "convert/checkpoint.hpp"

#include <fmt/core.h>

#include "common/text.hpp"

namespace lacuna::convert {

Checkpoint::Checkpoint(const std::string& path, const std::optional<lacuna_edge_list>& edges)
    : file(edges ? File(path, *edges) : File(path)), info(file.info()), tensors(file.tensors()) {
  for (size_t i = 0; i < tensors.size(); ++i) by_name_[tensors[i].name] = i;
  lacuna_tensor_info main = lacuna_empty_tensor_info();
  if (is_safetensors() && !edges) {
    config = read_config(std::filesystem::path(path).replace_filename("config.json"));
  } else if (lacuna_file_find_tensor(file.get(), nullptr, &main) == LACUNA_SUCCESS) {
    matrix = find(main.name);
  }
}

bool Checkpoint::is_safetensors() const {
  return is_any(clients::lower_case(path()), "*.safetensors *.json *.safetensors.gz *.json.gz");
}

std::string Checkpoint::place_of(const lacuna_tensor_info& tensor) const {
  return fmt::format("{}: tensor '{}': ", path(), tensor.name);
}

const lacuna_tensor_info* Checkpoint::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &tensors[found->second];
}

const lacuna_tensor_info* Checkpoint::bias_of(const lacuna_tensor_info& weight) const {
  std::string name = weight.name;
  const size_t leaf = name.find_last_of("./") + 1;
  for (const std::string_view word : {"weight", "kernel"}) {
    if (const size_t at = name.find(word, leaf); at != std::string::npos)
      return find(name.replace(at, word.size(), "bias"));
  }
  return find(name + "_bias");
}

std::vector<const lacuna_tensor_info*> Checkpoint::starting_with(const std::string& start, bool stay_in_module) const {
  std::vector<const lacuna_tensor_info*> found;
  for (auto entry = by_name_.lower_bound(start); entry != by_name_.end() && entry->first.starts_with(start);) {
    const size_t dot = entry->first.find_first_of("./", start.size());
    if (stay_in_module && dot != std::string_view::npos) {
      std::string past_submodule(entry->first.substr(0, dot + 1));
      ++past_submodule.back();
      entry = by_name_.lower_bound(past_submodule);
    } else {
      found.push_back(&tensors[entry++->second]);
    }
  }
  return found;
}

}  // namespace lacuna::convert
