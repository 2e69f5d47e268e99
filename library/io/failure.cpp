#include "io/failure.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace lacuna::io {
namespace {

bool is_utf8(std::string_view text) {
  using Fault = nlohmann::json::error_handler_t;
  const nlohmann::json string(text);
  return string.dump(-1, ' ', false, Fault::ignore) == string.dump(-1, ' ', false, Fault::replace);
}

}  // namespace

void require_utf8(std::string_view text) {
  if (!is_utf8(text)) fail(LACUNA_INVALID_VALUE, quote(text), " is not UTF-8");
}

std::string quote(std::string_view text) {
  constexpr size_t longest = 160;
  constexpr std::string_view digits = "0123456789abcdef";
  std::string_view head = text.substr(0, longest);
  while (head.size() > longest - 3 && head.size() < text.size() && (text[head.size()] & 0xc0) == 0x80) {
    head.remove_suffix(1);  // not through a character
  }
  const auto is_wide = [](unsigned char letter) { return letter > 0x7f; };
  const auto starts_control = [](unsigned char lead, unsigned char next) { return lead == 0xc2 && next < 0xa0; };
  const bool shows_wide = std::ranges::any_of(head, is_wide) && is_utf8(head) &&
                          std::ranges::adjacent_find(head, starts_control) == head.end();
  std::string shown = "'";
  for (const unsigned char letter : head) {
    if (is_wide(letter) ? shows_wide : letter >= ' ' && letter <= '~') {
      shown += static_cast<char>(letter);
    } else {
      shown += {'\\', 'x', digits[letter / 16], digits[letter % 16]};
    }
  }
  return shown + (head.size() < text.size() ? "...'" : "'");
}

}  // namespace lacuna::io
