// What ends a conversion. An Error is bad usage or input, unless memory ran out; any other exception is not.
#pragma once

#include <lacuna/lacuna.hpp>
#include <stdexcept>
#include <string>

namespace lacuna::convert {

[[noreturn]] inline void refuse(const std::string& cause) { throw Error(LACUNA_INVALID_VALUE, cause); }

// The library names the tensor in its calls on files; the others need its place put in front of their message.
template <class Call>
auto at_place(const std::string& place, const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    throw Error(error.status(), place + error.what());
  }
}

// Here a bad file is no bad input, but an output that takes no more.
inline void check_written(lacuna_status status) {
  if (status == LACUNA_BAD_FILE) throw std::runtime_error(lacuna_last_error());
  check(status);
}

}  // namespace lacuna::convert
