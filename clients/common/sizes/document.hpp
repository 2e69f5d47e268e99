// A parsed YAML file whose complaints name the file and the line.
#pragma once

#include <yaml-cpp/yaml.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/case.hpp"
#include "common/sizes/source.hpp"

namespace lacuna::clients::sizes {

struct Entry {
  std::string name;  // in lower case
  YAML::Node key;
  YAML::Node value;
};

bool has_key(const YAML::Node& node, std::string_view lower_case_name);

class Document {
 public:
  explicit Document(Source source);

  [[nodiscard]] const std::string& path() const { return source_.path(); }
  [[nodiscard]] const std::vector<std::string>& paths() const { return source_.paths(); }
  // One for each of the text's YAML documents, and at least one.
  [[nodiscard]] const std::vector<YAML::Node>& roots() const { return roots_; }
  [[nodiscard]] const YAML::Node& root() const { return roots_.front(); }
  // Empty if the node has none.
  [[nodiscard]] std::string anchor_of(const YAML::Node& node) const;

  // "FILE:LINE: message".
  [[nodiscard]] std::string located(const YAML::Node& node, std::string_view message) const;
  [[nodiscard]] std::string ignoring(const Entry& entry) const;
  [[noreturn]] void fail(const YAML::Node& node, std::string_view message) const;

  // A map's entries in the file's order. A repeated key is an error.
  [[nodiscard]] std::vector<Entry> entries(const YAML::Node& map, std::string_view what) const;
  [[nodiscard]] std::string word(const Entry& entry) const;  // in lower case
  [[nodiscard]] int64_t positive_integer(const Entry& entry) const;
  [[nodiscard]] bool transposition(const Entry& entry) const;
  [[noreturn]] void reject(const Entry& entry, std::string_view expected) const;

  // Checks that a row has its sizes and that its leading dimensions hold them; those that are packed become 0.
  [[nodiscard]] Case completed(Case product, const YAML::Node& row) const;

 private:
  Source source_;
  std::vector<YAML::Node> roots_;
  std::map<int, std::string> anchors_;  // by position in the text
};

}  // namespace lacuna::clients::sizes
