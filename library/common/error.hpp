#pragma once

#include <lacuna/lacuna.h>

#include <sstream>
#include <stdexcept>
#include <string>

namespace lacuna {

// Thrown anywhere in the library, and turned into a status at the API's one barrier.
class Error : public std::runtime_error {
 public:
  Error(lacuna_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] lacuna_status status() const { return status_; }

 private:
  lacuna_status status_;
};

// Cold and out of line, so that a check costs a passing call only its comparison.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(lacuna_status status, const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(status, message.str());
}

[[noreturn]] inline void refuse_enum(std::string_view argument, int value, const char* type) {
  fail(LACUNA_INVALID_VALUE, argument, " is ", value, ", which is no ", type);
}

template <class T>
T* present(T* pointer, const char* name) {
  if (pointer == nullptr) fail(LACUNA_INVALID_POINTER, name, " is NULL");
  return pointer;
}

template <class T>
T& required(T* pointer, const char* name) {
  return *present(pointer, name);
}

}  // namespace lacuna
