// How this library words and passes on its errors.
#pragma once

#include <lacuna/lacuna.h>

#include <string>

#include "common/calls.hpp"
#include "io/text.hpp"

namespace lacuna::io {

template <class... Parts>
[[noreturn]] void bad_file(const Parts&... parts) {
  fail(LACUNA_BAD_FILE, parts...);
}

// With the cause that errno gives.
[[noreturn]] void fail_to(const char* action);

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
