// What a model's folder holds.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "convert/plan.hpp"

namespace lacuna::convert {

// Paths are relative to the folder.
struct InputFolder {
  std::vector<Plan> plans;  // one for each checkpoint, as yet without steps
  std::vector<std::filesystem::path> copied;
  // The same weights in other frameworks' files, which a loader would run in the place of the result.
  std::vector<std::filesystem::path> left_out;
};

// It passes over hidden folders, such as .git, and over the output if that lies within.
InputFolder read_folder(const std::filesystem::path& folder, const std::filesystem::path& output);

// What the file of a checkpoint, its index and its shards have in common: for "model-00001-of-00002.safetensors",
// "model.safetensors". Empty for any other file.
std::string checkpoint_stem(const std::filesystem::path& file);

}  // namespace lacuna::convert
