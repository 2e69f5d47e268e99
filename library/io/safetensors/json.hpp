// As much JSON as safetensors needs, within the limits.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"

namespace lacuna::io {

struct Json {
  enum class Kind : uint8_t { null, count, text, list, object, other };

  std::string key;  // in the object that holds it
  Kind kind = Kind::null;
  int64_t number = 0;
  std::string letters;
  std::vector<Json> items;

  // Each of these refuses a value of another kind.
  [[nodiscard]] int64_t count() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] std::vector<int64_t> counts() const;
  [[nodiscard]] const std::vector<Json>& members() const;
  [[nodiscard]] const Json* find(std::string_view name) const;
  [[nodiscard]] const Json& at(std::string_view name) const;
};

// The document is an object. Only one of its members is in memory at a time, so that a limit on each bounds the whole.
void for_each_member(const Source& document, const std::function<void(Json)>& visit);
// For a small document.
Json parse_object(std::string_view document);

// UTF-8 in quotes and with escapes.
std::string json_string(const std::string& text);

}  // namespace lacuna::io
