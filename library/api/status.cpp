// The last error, and what statuses, types and this version are called.
#include <lacuna/lacuna.h>

#include <array>
#include <cstdio>

#include "common/barrier.hpp"
#include "common/enums.hpp"
#include "common/problem.hpp"

#define LACUNA_QUOTE(text) #text
#define LACUNA_DOTTED(major, minor, patch) LACUNA_QUOTE(major) "." LACUNA_QUOTE(minor) "." LACUNA_QUOTE(patch)

namespace {

// The size is fixed, since reporting that memory has run out must not need any.
thread_local std::array<char, 1024> last_error{};

}  // namespace

lacuna_status lacuna_internal_report(lacuna_status status, const char* message) {
  static_cast<void>(std::snprintf(last_error.data(), last_error.size(), "%s", message));
  return status;
}

const char* lacuna_last_error() { return last_error.data(); }

const char* lacuna_version() { return LACUNA_DOTTED(LACUNA_VERSION_MAJOR, LACUNA_VERSION_MINOR, LACUNA_VERSION_PATCH); }

const char* lacuna_status_name(lacuna_status status) {
#define LACUNA_NAMED(status) std::pair(status, #status)
  constexpr std::array names = {LACUNA_NAMED(LACUNA_SUCCESS),       LACUNA_NAMED(LACUNA_INVALID_POINTER),
                                LACUNA_NAMED(LACUNA_INVALID_SIZE),  LACUNA_NAMED(LACUNA_INVALID_VALUE),
                                LACUNA_NAMED(LACUNA_NOT_SUPPORTED), LACUNA_NAMED(LACUNA_NOT_2_4),
                                LACUNA_NAMED(LACUNA_OUT_OF_MEMORY), LACUNA_NAMED(LACUNA_DEVICE_ERROR),
                                LACUNA_NAMED(LACUNA_BAD_FILE),      LACUNA_NAMED(LACUNA_INTERNAL_ERROR)};
  const char* const name = lacuna::name_in(names, status);
  return name != nullptr ? name : "unknown status";
}

const char* lacuna_type_name(lacuna_type type) { return lacuna::name_in(lacuna::type_names, type); }

size_t lacuna_type_size(lacuna_type type) { return lacuna_type_name(type) != nullptr ? lacuna::size_of(type) : 0; }
