// The JSON files that lie beside a model's weights: config.json, and the index of its shards.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace lacuna::convert {

// What config.json says. Zero or empty where it says nothing.
struct Config {
  std::vector<std::string> model_types;  // the model's, and those of its parts
  int64_t hidden_size = 0;
  std::string quantization;  // its method and formats, with a space between them
  lacuna_type type{};        // of its weights
  bool names_bitmask = false;
  // Of its quantised weights: their bits, and the rows and columns that share a scale.
  std::set<int64_t> weight_bits;
  std::set<int64_t> block_rows;
  std::set<int64_t> block_cols;
  bool has_transforms = false;  // its quantisation rotates the layers' inputs or outputs
};

// A file that does not exist gives an empty Config.
Config read_config(const std::filesystem::path& path);
// The file's text, with "dense" in the place of compressed-tensors' names for its bitmask forms.
std::string config_without_bitmask(const std::filesystem::path& path);
// The file's text, with its quantisation under a key that no loader reads.
std::string config_without_quantization(const std::filesystem::path& path);

// The text of an index that lists the arrays of these shards in the folder, and keeps all else of the original index.
std::string compose_index(const std::filesystem::path& original, const std::filesystem::path& folder,
                          const std::vector<std::string>& shards);

}  // namespace lacuna::convert
