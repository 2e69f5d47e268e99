// A tensor's name, taken apart into the words that tell what it is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lacuna::convert {

// Whether the word fits one of the patterns, which spaces separate. A pattern may start and end with '*'.
bool is_any(std::string_view word, std::string_view patterns);
// The same for any of the word's pieces between underscores, without the digits at their ends.
bool has_piece(std::string_view word, std::string_view patterns);

// For "model.Layers.3.mlp.fc_1.weight", the words are model, layers, mlp and fc, and the leaf is weight.
struct Name {
  explicit Name(std::string_view name);

  // The last word is 0, and the one before it 1. Empty if there is none.
  [[nodiscard]] std::string_view word(size_t from_end) const;
  [[nodiscard]] bool has_word(std::string_view patterns) const;

  std::string module;  // all before the leaf, with its dot, as the file spells it
  std::string leaf;
  std::vector<std::string> words;
  bool is_numbered = false;  // it lies in one of a model's numbered blocks
};

}  // namespace lacuna::convert
