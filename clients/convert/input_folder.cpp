#include "convert/input_folder.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"
#include "convert/failure.hpp"

namespace lacuna::convert {
namespace {

namespace fs = std::filesystem;

std::string lower_name(const fs::path& file) { return clients::lower_case(file.filename().string()); }
bool is_index(const fs::path& file) { return fnmatch("*.safetensors.index*.json", lower_name(file).c_str(), 0) == 0; }
bool is_safetensors(const fs::path& file) { return lower_name(file).ends_with(".safetensors"); }

// Where "-00001-of-00002" starts and ends in a name.
std::pair<size_t, size_t> find_shard_number(const std::string& name) {
  constexpr const char* digits = "0123456789";
  const size_t of = name.rfind("-of-");
  if (of == std::string::npos || of == 0) return {};
  const size_t start = name.find_last_not_of(digits, of - 1);
  const size_t end = name.find_first_not_of(digits, of + 4);
  return start < of - 1 && end > of + 4 && end != std::string::npos ? std::pair(start, end)
                                                                    : std::pair<size_t, size_t>();
}

bool holds_foreign_weights(const fs::path& file) {
  const std::string name = lower_name(file);
  return is_any(name, "*.pt *.pth *.ckpt *.h5 *.msgpack *.ot *.gguf *.onnx *.onnx_data *.onnx.data *.tflite") ||
         (is_any(name, "*model*") && is_any(name, "*.bin *.bin.index* *.h5.index* *.msgpack.index*"));
}

void list_files(const fs::path& root, const fs::path& within, const fs::path& output, std::vector<fs::path>& files) {
  for (const fs::directory_entry& entry : fs::directory_iterator(root / within)) {
    const fs::path place = within / entry.path().filename();
    const std::string name = lower_name(place);
    std::error_code absent;
    // macOS keeps a file's attributes in "._NAME" on other systems' disks.
    if (is_any(name, "._* *.partial-*") || fs::equivalent(entry, output, absent)) continue;
    if (entry.is_regular_file()) {
      files.push_back(place);
    } else if (!entry.is_directory()) {
      refuse(fmt::format("{}: it is {}", entry.path().string(), entry.exists() ? "no file" : "a link to nothing"));
    } else if (!name.starts_with('.')) {
      const fs::path from_target = fs::canonical(root / within).lexically_relative(fs::canonical(entry));
      if (*from_target.begin() != "..")
        refuse(fmt::format("{}: it is a link to a folder above it", entry.path().string()));
      list_files(root, place, output, files);
    }
  }
}

}  // namespace

std::string checkpoint_stem(const fs::path& file) {
  std::string name = lower_name(file);
  if (is_index(file)) {
    // An index puts a variant's name after ".index", and a file puts it before ".safetensors".
    constexpr std::string_view mark = ".safetensors.index";
    return fs::path(name.erase(name.find(mark), mark.size())).replace_extension(".safetensors");
  }
  if (!is_safetensors(file)) return "";
  const auto [start, end] = find_shard_number(name);
  return name.erase(start, end - start);
}

InputFolder read_folder(const fs::path& folder, const fs::path& output) {
  std::vector<fs::path> files;
  try {
    list_files(folder, {}, output, files);
  } catch (const fs::filesystem_error& error) {
    refuse(fmt::format("{}: cannot read it: {}", error.path1().string(), error.code().message()));
  }
  std::ranges::sort(files, {}, [](const fs::path& file) { return std::pair(!is_index(file), file); });
  InputFolder found;
  std::set<fs::path> taken;
  std::set<fs::path> folders_with_weights;
  for (const fs::path& file : files) {
    if (checkpoint_stem(file).empty() || taken.contains((folder / file).lexically_normal())) continue;
    if (!is_index(file) && checkpoint_stem(file) != lower_name(file)) {
      refuse(fmt::format("{}: it is a shard, but no index in its folder names it", (folder / file).string()));
    }
    found.plans.push_back({Checkpoint(folder / file), file, {}});
    const lacuna_file_info& info = found.plans.back().input.info;
    for (size_t i = 0; i < info.path_count; ++i) taken.insert(fs::path(info.paths[i]).lexically_normal());
    folders_with_weights.insert(file.parent_path());
  }
  for (const fs::path& file : files) {
    if (taken.contains((folder / file).lexically_normal())) continue;
    const bool is_copy = folders_with_weights.contains(file.parent_path()) ||
                         is_any(file.begin()->string(), "original onnx openvino coreml");
    (is_copy && holds_foreign_weights(file) ? found.left_out : found.copied).push_back(file);
  }
  if (found.plans.empty()) {
    const auto foreign = std::ranges::find_if(files, holds_foreign_weights);
    refuse(fmt::format("{}: it holds no .safetensors file{}", folder.string(),
                       foreign == files.end() ? "" : fmt::format(": save {} as safetensors first", foreign->string())));
  }
  return found;
}

}  // namespace lacuna::convert
