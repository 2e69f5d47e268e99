#include "convert/name.hpp"

#include <algorithm>

#include "common/text.hpp"

namespace lacuna::convert {
namespace {

template <class Test>
bool any_between(std::string_view text, char separator, const Test& test) {
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (test(text.substr(start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

bool fits(std::string_view word, std::string_view pattern) {
  const bool any_start = pattern.starts_with('*');
  const bool any_end = pattern.ends_with('*');
  pattern.remove_prefix(any_start ? 1 : 0);
  pattern.remove_suffix(any_end ? 1 : 0);
  if (any_start) return any_end ? word.find(pattern) != std::string_view::npos : word.ends_with(pattern);
  return any_end ? word.starts_with(pattern) : word == pattern;
}

std::string_view without_number(std::string_view word) {
  return word.substr(0, word.find_last_not_of("0123456789_") + 1);
}

}  // namespace

bool is_any(std::string_view word, std::string_view patterns) {
  return any_between(patterns, ' ', [&](std::string_view pattern) { return fits(word, pattern); });
}

bool has_piece(std::string_view word, std::string_view patterns) {
  return any_between(word, '_', [&](std::string_view piece) { return is_any(without_number(piece), patterns); });
}

Name::Name(std::string_view name) : module(name.substr(0, name.find_last_of("./") + 1)) {
  leaf = clients::lower_case(name.substr(module.size()));
  if (leaf.ends_with(":0")) leaf.resize(leaf.size() - 2);  // TensorFlow's ending
  std::string path = clients::lower_case(module);
  std::ranges::replace(path, '/', '.');
  bool follows_number = false;
  any_between(path, '.', [&](std::string_view part) {
    const std::string_view word = without_number(part);
    // PEFT and torch.compile put these between a layer's name and its weight's.
    if (is_any(word, "base_layer _orig_mod original_module")) return false;
    if (!word.empty()) {
      is_numbered |= follows_number;
      words.emplace_back(word);
    }
    follows_number |= word.empty() || (word != part && is_any(word, "*layer *layers *block *blocks *stage *stages h"));
    return false;
  });
}

std::string_view Name::word(size_t from_end) const {
  return from_end < words.size() ? words[words.size() - 1 - from_end] : std::string_view();
}

bool Name::has_word(std::string_view patterns) const {
  return std::ranges::any_of(words, [&](const std::string& each) { return is_any(each, patterns); });
}

}  // namespace lacuna::convert
