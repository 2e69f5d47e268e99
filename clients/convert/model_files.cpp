#include "convert/model_files.hpp"

#include <fmt/core.h>
#include <lacuna/io.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "convert/failure.hpp"

namespace lacuna::convert {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::array bitmask_formats{R"("sparse-24-bitmask")", R"("sparse-bitmask")"};
constexpr std::array quantization_keys{"quantization_config", "compression_config"};

std::string read_text(const fs::path& path) {
  if (!fs::is_regular_file(path)) refuse(fmt::format("{}: it is not a file", path.string()));
  if (fs::file_size(path) > LACUNA_MAX_HEADER_BYTES) {
    refuse(fmt::format("{}: it has more than the limit of {} bytes", path.string(), LACUNA_MAX_HEADER_BYTES));
  }
  const std::ifstream file(path);
  if (!file) refuse(fmt::format("{}: cannot open it: {}", path.string(), std::strerror(errno)));
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void replace_all(std::string& text, std::string_view old, std::string_view replacement) {
  std::string replaced;
  size_t done = 0;
  for (size_t at = text.find(old); at != std::string::npos; done = at + old.size(), at = text.find(old, done)) {
    replaced.append(text, done, at - done).append(replacement);
  }
  text = replaced.append(text, done);
}

Json parse_object(const fs::path& path, const std::string& text) {
  if (text.starts_with("version https://git-lfs")) {
    refuse(fmt::format("{}: it is a Git LFS pointer, and not the file itself: run 'git lfs pull'", path.string()));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    refuse(fmt::format("{}: it is text in UTF-16: save it as UTF-8", path.string()));
  }
  try {
    Json object = Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    if (!object.is_object()) refuse(fmt::format("{}: the JSON is not an object", path.string()));
    return object;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    refuse(fmt::format("{}: the JSON is malformed: {:.200}", path.string(), cause.substr(cause.find(' ') + 1)));
  }
}

// The strings that these keys have in the object, or in objects a few levels within it.
std::vector<std::string> strings_of(const Json& object, std::initializer_list<const char*> keys, int levels = 4) {
  std::vector<std::string> found;
  for (const char* key : keys) {
    if (const auto value = object.find(key); value != object.end() && value->is_string()) {
      found.push_back(value->get<std::string>());
    }
  }
  for (const Json& member : object) {
    if (levels == 0 || !member.is_object()) continue;
    for (std::string& text : strings_of(member, keys, levels - 1)) found.push_back(std::move(text));
  }
  return found;
}

int64_t hidden_size_in(const Json& object) {
  for (const char* key : {"hidden_size", "d_model", "n_embd", "dim"}) {
    if (const auto value = object.find(key); value != object.end() && value->is_number()) {
      return static_cast<int64_t>(std::clamp(value->get<double>(), 0.0, 0x1p40));
    }
  }
  return 0;
}

// Null where the object lacks it, or is none.
const Json& member_of(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object[key] : absent;
}

void add_extent(const Json& value, std::set<int64_t>& extents) {
  const double extent = value.is_number() ? value.get<double>() : 0;
  if (extent >= 1 && extent <= INT32_MAX && extent == std::floor(extent)) extents.insert(static_cast<int64_t>(extent));
}

void add_block(const Json& block, Config& config) {
  if (!block.is_array() || block.size() != 2) return;
  add_extent(block[0], config.block_rows);
  add_extent(block[1], config.block_cols);
}

void read_quantization(const Json& quantization, Config& config) {
  for (const std::string& word : strings_of(quantization, {"quant_method", "format"})) {
    config.quantization.append(config.quantization.empty() ? "" : " ").append(word);
  }
  add_block(member_of(quantization, "weight_block_size"), config);
  for (const Json& group : member_of(quantization, "config_groups")) {
    const Json& weights = member_of(group, "weights");
    add_extent(member_of(weights, "num_bits"), config.weight_bits);
    add_extent(member_of(weights, "group_size"), config.block_cols);
    add_block(member_of(weights, "block_structure"), config);
  }
  config.has_transforms |= !member_of(quantization, "transform_config").empty();
}

Json read_header(const fs::path& shard) {
  std::ifstream file(shard);
  file.exceptions(std::ios::failbit);
  uint64_t length = 0;
  file.read(reinterpret_cast<char*>(&length), sizeof length);
  std::string header(length, ' ');
  file.read(header.data(), static_cast<std::streamsize>(length));
  return Json::parse(header);
}

}  // namespace

Config read_config(const fs::path& path) {
  if (!fs::exists(path)) return {};
  std::string text = read_text(path);
  Config config;
  for (const char* format : bitmask_formats) config.names_bitmask |= text.find(format) != std::string::npos;
  // Python writes these two numbers, which JSON lacks. No value that is read here holds either word.
  replace_all(text, "Infinity", "0.000000");
  replace_all(text, "NaN", "0.0");
  const Json model = parse_object(path, text);
  const Json& language_model = model.contains("text_config") ? model["text_config"] : model;
  config.model_types = strings_of(model, {"model_type"});
  config.hidden_size = hidden_size_in(language_model);
  if (config.hidden_size == 0) config.hidden_size = hidden_size_in(model);
  for (const std::string& type : strings_of(model, {"dtype", "torch_dtype"}, 1)) {
    if (config.type != lacuna_type{}) break;
    if (type == "float16" || type == "bfloat16") config.type = type == "float16" ? LACUNA_F16 : LACUNA_BF16;
    if (type == "float32") config.type = LACUNA_F32;
  }
  for (const char* key : quantization_keys) {
    const Json& holder = model.contains(key) ? model : language_model;
    if (member_of(holder, key).is_object()) read_quantization(holder[key], config);
  }
  return config;
}

std::string config_without_bitmask(const fs::path& path) {
  std::string text = read_text(path);
  for (const char* format : bitmask_formats) replace_all(text, format, R"("dense")");
  return text;
}

std::string config_without_quantization(const fs::path& path) {
  std::string text = read_text(path);
  for (const char* key : quantization_keys) {
    replace_all(text, fmt::format(R"("{}")", key), fmt::format(R"("original_{}")", key));
  }
  return text;
}

std::string compose_index(const fs::path& original, const fs::path& folder, const std::vector<std::string>& shards) {
  Json index = parse_object(original, read_text(original));
  Json weight_map = Json::object();
  int64_t total_size = 0;
  for (const std::string& shard : shards) {
    Json header = read_header(folder / shard);
    header.erase("__metadata__");
    for (const auto& array : header.items()) {
      weight_map[array.key()] = shard;
      const Json& range = array.value().at("data_offsets");
      total_size += range.at(1).get<int64_t>() - range.at(0).get<int64_t>();
    }
  }
  index["weight_map"] = std::move(weight_map);
  if (!index["metadata"].is_object()) index["metadata"] = Json::object();
  index["metadata"]["total_size"] = total_size;
  return index.dump(2) + "\n";
}

}  // namespace lacuna::convert
