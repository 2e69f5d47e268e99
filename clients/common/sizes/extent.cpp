#include "common/sizes/extent.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "common/sizes/limits.hpp"

namespace lacuna::clients::sizes {

std::optional<Range> range_in(std::string_view text) {
  std::array<int64_t, 3> numbers{0, 0, 1};
  size_t count = 0;
  for (const char *next = text.data(), *const end = next + text.size();; next += 2) {
    const auto [stop, error] = std::from_chars(next, end, numbers.at(count++));
    if (error != std::errc{}) return std::nullopt;
    if (stop == end) break;
    if (count == numbers.size() || !std::string_view(stop, end).starts_with("..")) return std::nullopt;
    next = stop;
  }
  const auto [first, last, step] = numbers;
  if (count == 1 || step < 1 || last < first) return std::nullopt;
  const uint64_t steps = (static_cast<uint64_t>(last) - static_cast<uint64_t>(first)) / static_cast<uint64_t>(step);
  return Range{first, step, static_cast<double>(steps) + 1};
}

void Budget::spend(const YAML::Node& rows, double defaults) {
  for (const YAML::Node& row : rows) {
    const Extent extent = extent_of(row, false, 0);
    spent_.cases += extent.cases * defaults;
    if (spent_.cases > most_cases) {
      document_->fail(row, fmt::format("the file expands to more than {:.0f} cases", most_cases));
    }
    spent_.values += extent.values;
    if (spent_.values > most_values) document_->fail(row, "the file's aliases expand to too many values");
  }
}

Budget::Extent Budget::extent_of(const YAML::Node& node, bool keys_are_alternatives, int depth) {
  if (!node.IsSequence() && !node.IsMap()) {
    const std::optional<Range> range = range_in(node.Scalar());
    return {range ? range->count : 1, 1};
  }
  if (depth > deepest_nesting) {
    document_->fail(node, fmt::format("lists and maps are more than {} deep, or hold themselves", deepest_nesting));
  }
  const std::pair identity{node.Mark().pos, (node.IsMap() ? 2 : 0) + (keys_are_alternatives ? 1 : 0)};
  if (const auto found = known_.find(identity); found != known_.end()) return found->second;

  const bool adds = node.IsSequence() || keys_are_alternatives;
  Extent whole{adds ? 0.0 : 1.0, 1};
  for (const auto& child : node) {
    const Extent part = node.IsMap()
                            ? extent_of(child.second, lower_case(child.first.Scalar()) == "function", depth + 1)
                            : extent_of(child, keys_are_alternatives, depth + 1);
    whole.cases = std::min(adds ? whole.cases + part.cases : whole.cases * part.cases, 2 * most_cases);
    whole.values += part.values;
  }
  whole.cases = std::max(whole.cases, 1.0);
  if (whole.values > most_values) document_->fail(node, "the file's aliases expand to too many values");
  return known_[identity] = whole;
}

}  // namespace lacuna::clients::sizes
