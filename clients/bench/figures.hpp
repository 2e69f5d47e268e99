// Numbers as the tables and the notes show them. One that is missing is a dash.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

namespace lacuna::clients::bench {

inline std::string fixed(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

// Three digits, from a CPU's rates to a GPU's.
inline std::string rate(std::optional<double> value) {
  const double size = value.value_or(0);
  return fixed(value, (size < 100 ? 1 : 0) + (size < 10 ? 1 : 0) + (size < 1 ? 1 : 0));
}

inline std::string percent(std::optional<double> share) { return share ? fmt::format("{:.1f}%", 100 * *share) : "-"; }

inline std::string times(std::optional<double> value) { return value ? fmt::format("{:.2f}x", *value) : "-"; }

inline std::string counted(size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace lacuna::clients::bench
