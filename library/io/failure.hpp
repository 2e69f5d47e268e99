// How this library words and passes on its errors.
#pragma once

#include <lacuna/lacuna.h>

#include <string>
#include <string_view>

#include "common/calls.hpp"

namespace lacuna::io {

template <class... Parts>
[[noreturn]] void bad_file(const Parts&... parts) {
  fail(LACUNA_BAD_FILE, parts...);
}

// Quotes a file's text for a message, cut short and with all that is not printable escaped, so that it cannot steer a
// terminal.
std::string quote(std::string_view text);
void require_utf8(std::string_view text);

// Puts the place in front of any error of the body.
template <class Body>
decltype(auto) within(const std::string& place, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(error.status(), place, ": ", error.what());
  }
}

}  // namespace lacuna::io
