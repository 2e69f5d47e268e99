// Size files: every kind that we read becomes one list of cases. docs/size-files.md describes the kinds.
#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/case.hpp"

namespace lacuna::clients {

// Its message starts with "FILE:LINE: " wherever a line is to blame.
class BadSizeFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Skip {
  std::string set;
  std::string category;
  std::string reason;

  auto operator<=>(const Skip&) const = default;
};
using Skipped = std::map<Skip, int64_t>;  // how many cases

struct SizeFile {
  std::vector<Case> cases;
  Skipped skipped;
  std::vector<std::string> warnings;
  int64_t unread = 0;  // matrix files and calls of a log that could not be read, which the warnings name
  // Every file that was read: the size file and all that it includes, or the files of --matrix.
  std::vector<std::filesystem::path> sources;
};

// The content tells the kind. Both throw BadSizeFile.
SizeFile read_size_file(const std::string& path, const std::vector<std::string>& include_folders = {});
SizeFile parse_size_file(const std::string& text, const std::string& path,
                         const std::vector<std::string>& include_folders = {});

// Keeps the sets whose names start with one of the prefixes, and the tests of the categories; an empty list keeps all.
// Throws std::invalid_argument if a prefix or a category names nothing.
void narrow(SizeFile& file, const std::vector<std::string>& set_prefixes, const std::vector<std::string>& categories);

// A sentence for each reason, with the count and the sets.
std::vector<std::string> skip_notes(const Skipped& skipped);

}  // namespace lacuna::clients
