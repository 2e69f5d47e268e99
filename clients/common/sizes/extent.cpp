#include "common/sizes/extent.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "common/sizes/limits.hpp"
#include "common/text.hpp"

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

void Budget::spend(const YAML::Node& rows, Extent defaults) {
  for (const YAML::Node& row : rows) {
    const Extent extent = extent_of(row);
    cases_ += extent.cases * defaults.cases;
    if (cases_ > most_cases)
      document_->fail(row, fmt::format("the file expands to more than {:.0f} cases", most_cases));
    values_ += extent.cases * defaults.cases * (extent.width + defaults.width);
    if (values_ > most_values) {
      document_->fail(row, fmt::format("the file's cases have more than {:.0f} values in all", most_values));
    }
  }
}

Budget::Extent Budget::extent_of(const YAML::Node& node, Items items) {
  if (!node.IsSequence() && !node.IsMap()) {
    const std::optional<Range> range = range_in(node.Scalar());
    return {range ? range->count : 1, 1};
  }
  const std::tuple identity{node.Mark().pos, node.IsMap(), items};
  if (const auto found = known_.find(identity); found != known_.end()) return found->second;

  const bool adds = node.IsMap() ? items == Items::functions : items != Items::merged;
  Extent whole{adds ? 0.0 : 1.0, 0};
  for (const auto& child : node) {
    const Extent part = node.IsMap() ? extent_of_pair(child.first, child.second, items) : extent_of(child, items);
    whole.cases = std::min(adds ? whole.cases + part.cases : whole.cases * part.cases, 2 * most_cases);
    whole.width = adds ? std::max(whole.width, part.width) : whole.width + part.width;
  }
  whole.cases = std::max(whole.cases, 1.0);
  return known_[identity] = whole;
}

Budget::Extent Budget::extent_of_pair(const YAML::Node& key, const YAML::Node& value, Items items) {
  if (items == Items::functions) {  // the key is a value too
    const Extent function = extent_of(key, items);
    const Extent precision = extent_of(value);
    return {function.cases * precision.cases, function.width + precision.width};
  }
  const std::string name = lower_case(key.Scalar());
  if (name == "<<") return extent_of(value, Items::merged);
  return extent_of(value, name == "function" ? Items::functions : Items::alternatives);
}

}  // namespace lacuna::clients::sizes
