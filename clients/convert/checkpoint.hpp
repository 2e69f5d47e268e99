// An input: one file, or the shards of an index, with the config.json that lies beside it.
#pragma once

#include <lacuna/io.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convert/model_files.hpp"
#include "convert/name.hpp"

namespace lacuna::convert {

class Checkpoint {
 public:
  explicit Checkpoint(const std::string& path, const std::optional<lacuna_edge_list>& edges = std::nullopt);

  [[nodiscard]] std::string path() const { return info.paths[0]; }
  [[nodiscard]] bool is_safetensors() const;
  [[nodiscard]] bool is_sharded() const { return info.path_count > 1; }
  // Whether its tensors are a model's, which are chosen by their names and shapes.
  [[nodiscard]] bool is_model() const { return matrix == nullptr; }
  // For the front of a message.
  [[nodiscard]] std::string place_of(const lacuna_tensor_info& tensor) const;

  // Both give null if there is none.
  [[nodiscard]] const lacuna_tensor_info* find(std::string_view name) const;
  [[nodiscard]] const lacuna_tensor_info* bias_of(const lacuna_tensor_info& weight) const;
  // The tensors whose names start so; with stay_in_module, only those that have no dot after that.
  [[nodiscard]] std::vector<const lacuna_tensor_info*> starting_with(const std::string& start,
                                                                     bool stay_in_module) const;

  File file;
  lacuna_file_info info;
  std::vector<lacuna_tensor_info> tensors;
  const lacuna_tensor_info* matrix = nullptr;  // the only or the main tensor of a file that is no model
  Config config;
  bool headers_only = false;  // no weight is read to see its pattern

 private:
  std::map<std::string_view, size_t> by_name_;
};

}  // namespace lacuna::convert
