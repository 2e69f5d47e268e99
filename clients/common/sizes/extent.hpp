// How much a piece of YAML stands for once its lists are multiplied out and its aliases repeated.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "common/sizes/document.hpp"

namespace lacuna::clients::sizes {

// "a..b" or "a..b..step".
struct Range {
  int64_t first;
  int64_t step;
  double count;
};
std::optional<Range> range_in(std::string_view text);

// It visits each list and map once, so a file is refused before any of it is expanded.
class Budget {
 public:
  explicit Budget(const Document& document) : document_(&document) {}

  // Rows or tests, each under so many combinations of defaults. Fails if the file is now past its limits.
  void spend(const YAML::Node& rows, double defaults = 1);
  double combinations(const YAML::Node& node) { return extent_of(node, false, 0).cases; }

 private:
  struct Extent {
    double cases;
    double values;
  };

  Extent extent_of(const YAML::Node& node, bool keys_are_alternatives, int depth);

  const Document* document_;
  std::map<std::pair<int, int>, Extent> known_;  // by position and kind
  Extent spent_{};
};

}  // namespace lacuna::clients::sizes
