#include "common/sizes/rows.hpp"

#include <algorithm>
#include <string>

#include "common/sizes/extent.hpp"
#include "common/sizes/source.hpp"
#include "common/text.hpp"

namespace lacuna::clients::sizes {
namespace {

constexpr size_t none = std::string_view::npos;

bool starts_with_function_key(std::string_view text) {
  const size_t colon = text.substr(0, 32).find(':');
  if (colon == none) return false;
  const std::string key = lower_case(trimmed(text.substr(0, colon)));
  return key == "function" || key == "rocblas_function" || key == "hipsparselt_function";
}

// Takes the text up to the first of the marks that is not in quotes, and leaves that mark. Empty if there is none.
std::optional<std::string_view> take_until(std::string_view& text, std::string_view marks) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const bool quoted = text.starts_with('"') || text.starts_with('\'');
  const size_t end = text.find_first_of(marks, quoted ? text.find(text.front(), 1) : 0);
  if (end == none) return std::nullopt;
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end);
  return trimmed(taken, " \t\"'");
}

// From after the opening brace. It leaves what follows the closing one.
Row::Form take_pairs(std::string_view& text, Row& row) {
  while (true) {
    const std::optional<std::string_view> key = take_until(text, ":,}");
    if (!key) return Row::Form::cut_off;
    if (text.starts_with(':')) {
      text.remove_prefix(1);
      const std::optional<std::string_view> value = take_until(text, ",}[{&*");
      if (!value) return Row::Form::cut_off;
      if (!(text.starts_with(',') || text.starts_with('}')) || range_in(*value)) return Row::Form::yaml;
      row.pairs.emplace_back(*key, *value);
    } else if (!key->empty()) {
      return Row::Form::yaml;
    }
    const bool is_last = text.starts_with('}');
    text.remove_prefix(1);
    if (is_last) return Row::Form::plain;
  }
}

}  // namespace

std::optional<Row> find_row(std::string_view line) {
  for (size_t brace = line.find('{'); brace != none; brace = line.find('{', brace + 1)) {
    const std::string_view before = line.substr(0, line.substr(0, brace).find_last_not_of(" \t") + 1);
    std::string_view rest = line.substr(brace + 1);
    const bool is_item = before.ends_with('-');
    const bool names_function = is_item && rest.substr(0, rest.find('}')).find("function") != none;
    if (!starts_with_function_key(rest) && !names_function && !(is_item && trimmed(before) == "-")) continue;
    Row row{.before = before.substr(0, before.size() - (is_item ? 1 : 0))};
    row.form = take_pairs(rest, row);
    if (row.form == Row::Form::plain) row.after = rest;
    return row;
  }
  const std::string_view text = trimmed(line);
  const bool is_block_style = text.starts_with("- ") && starts_with_function_key(text.substr(2));
  if (is_block_style || line.find("rocblas_function:") != none) return Row{.form = Row::Form::yaml};
  return std::nullopt;
}

}  // namespace lacuna::clients::sizes
