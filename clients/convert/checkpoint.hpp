// An input: one file, or the shards of an index, with the config.json that lies beside it.
#pragma once

#include <lacuna/io.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "convert/model_files.hpp"
#include "convert/name.hpp"

namespace lacuna::convert {

// Whether the path ends as that of a safetensors file or of an index does.
bool is_checkpoint(const std::string& path);

class Checkpoint {
 public:
  explicit Checkpoint(const std::string& path);

  [[nodiscard]] std::string path() const { return info.paths[0]; }
  [[nodiscard]] bool is_sharded() const { return info.path_count > 1; }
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
  Config config;

 private:
  std::map<std::string_view, size_t> by_name_;
};

}  // namespace lacuna::convert
