// The rows of a profile, such as "- { function: matmul, M: 8, N: 8, K: 8 }". They are YAML, but are found line by line,
// since the file around them need not be, and may be far larger than a YAML parser can hold.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace lacuna::clients::sizes {

struct Row {
  enum class Form : uint8_t {
    plain,    // every key has one value
    cut_off,  // the line ends before the row does
    yaml      // it has lists, ranges or aliases, or a line for each key
  };

  Form form = Form::plain;
  std::vector<std::pair<std::string_view, std::string_view>> pairs{};  // without quotes
  std::string_view before{};                                           // the line's other text
  std::string_view after{};
};

// The first in the line.
std::optional<Row> find_row(std::string_view line);

}  // namespace lacuna::clients::sizes
