// lacuna-test --yaml: each named test or set of a size file becomes a test on each device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::clients {

struct FileChoice {
  std::vector<std::string> paths;
  std::vector<std::string> include_folders;
  std::vector<std::string> categories;
  std::optional<int64_t> sample;  // so many cases of each file, the same ones every time
};

// Their suites' names start with this.
inline constexpr const char* file_suite_prefix = "File/";

// Throws for a bad file, and for a category that a file does not have.
void register_file_tests(const FileChoice& choice, const std::vector<int>& devices);

}  // namespace lacuna::clients
