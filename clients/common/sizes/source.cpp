#include "common/sizes/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <system_error>
#include <utility>

#include "common/sizes/input.hpp"
#include "common/sizes/limits.hpp"
#include "common/sizes/size_file.hpp"
#include "common/text.hpp"

namespace lacuna::clients::sizes {
namespace {

namespace fs = std::filesystem;

// Empty if the line is no include.
std::string_view included_by(std::string_view line) {
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos || lower_case(trimmed(line.substr(0, colon))) != "include") return {};
  line.remove_prefix(colon + 1);
  return trimmed(line.substr(0, line.find(" #")), " \t\"'");
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const auto ends_line = [](char letter) { return letter == '\r' || letter == '\n'; };
  const std::string_view line(text.begin(), std::ranges::find_if(text, ends_line));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string_view trimmed(std::string_view text, std::string_view margin) {
  text.remove_prefix(std::min(text.find_first_not_of(margin), text.size()));
  return text.substr(0, text.find_last_not_of(margin) + 1);
}

Source::Source(const std::string& text, const std::string& path, std::vector<std::string> include_folders)
    : include_folders_(std::move(include_folders)) {
  append(text, path, 0);
  if (paths_.size() == 1 && text.find('\0') != std::string::npos) text_ = text;  // UTF-32, which yaml-cpp reads
}

std::string Source::place(int line) const {
  line = std::clamp(line, 0, std::max(lines_ - 1, 0));
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, line, {}, &Run::first_line));
  return fmt::format("{}:{}", paths_[run.file], run.first_line_in_file + line - run.first_line + 1);
}

void Source::append(const std::string& text, const std::string& path, int depth) {
  bytes_ += text.size();
  if (bytes_ > most_yaml_bytes) {
    throw BadSizeFile(fmt::format("{}: {} more than {} MiB, the limit for YAML and JSON", path,
                                  depth == 0 ? "it is" : "with it, the includes come to", most_yaml_bytes >> 20));
  }
  const size_t file = paths_.size();
  paths_.push_back(path);
  runs_.push_back({lines_, file, 0});
  int number = 0;
  for (std::string_view rest = without_byte_order_mark(text); !rest.empty();) {
    const std::string_view line = take_line(rest);
    const std::string_view name = included_by(line);
    text_.append(name.empty() ? line : "").push_back('\n');
    ++lines_;
    ++number;
    if (name.empty()) continue;
    include(name, path, depth + 1);
    runs_.push_back({lines_, file, number});
  }
}

void Source::include(std::string_view name, const std::string& includer, int depth) {
  const auto refusal = [&](const std::string& why) {
    return BadSizeFile(fmt::format("{}: cannot include '{}': {}", place(lines_ - 1), name, why));
  };
  if (depth > deepest_include) {
    throw refusal(fmt::format("includes are more than {} deep, as when a file includes itself", deepest_include));
  }
  if (paths_.size() > most_files) throw refusal(fmt::format("the includes come to more than {} files", most_files));
  std::vector<fs::path> folders{fs::path(includer).parent_path()};
  folders.insert(folders.end(), include_folders_.begin(), include_folders_.end());
  for (const fs::path& folder : folders) {
    const std::string path = folder / name;
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) continue;
    append(Input(path).next_piece(), path, depth);
    return;
  }
  throw refusal("it is not beside this file; name its folder with -I");
}

}  // namespace lacuna::clients::sizes
