#include "api/barrier.hpp"

#include <array>
#include <cstdio>

namespace {

// Of a fixed size, since reporting that memory has run out must not need any.
thread_local std::array<char, 1024> last_error{};

}  // namespace

lacuna_status lacuna_internal_report(lacuna_status status, const char* message) {
  static_cast<void>(std::snprintf(last_error.data(), last_error.size(), "%s", message));
  return status;
}

const char* lacuna_last_error() { return last_error.data(); }
