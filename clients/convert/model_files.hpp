// The JSON files that lie beside a model's weights: config.json, and the index of its shards.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace lacuna::convert {

// What config.json says. Zero or empty where it says nothing.
struct Config {
  std::vector<std::string> model_types;  // the model's, and those of its parts
  int64_t hidden_size = 0;
  std::string quantization;  // its method and formats, with a space between them
  bool names_bitmask = false;
};

// A file that does not exist gives an empty Config.
Config read_config(const std::filesystem::path& path);
// The file's text, with "dense" in the place of compressed-tensors' name for its 2:4 bitmask form.
std::string config_without_bitmask(const std::filesystem::path& path);

// The text of an index that lists the arrays of these shards in the folder, and keeps all else of the original index.
std::string compose_index(const std::filesystem::path& original, const std::filesystem::path& folder,
                          const std::vector<std::string>& shards);

}  // namespace lacuna::convert
