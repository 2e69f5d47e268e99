// What ends a conversion, and the exit status for it.
#pragma once

#include <lacuna/io.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace lacuna::convert {

enum ExitStatus : uint8_t { all_well = 0, could_not_finish = 1, bad_usage_or_input = 2 };

struct Failure : std::runtime_error {
  Failure(ExitStatus status, const std::string& message) : std::runtime_error(message), status(status) {}

  ExitStatus status;
};

[[noreturn]] inline void refuse(const std::string& cause) { throw Failure(bad_usage_or_input, cause); }

// The library names the tensor in its calls on files; the others need its name put in front.
inline void require(lacuna_status status, const std::string& prefix = "") {
  if (status == LACUNA_SUCCESS) return;
  throw Failure(status == LACUNA_OUT_OF_MEMORY ? could_not_finish : bad_usage_or_input, prefix + lacuna_last_error());
}

// Here a bad file is an output that takes no more.
inline void require_written(lacuna_status status) {
  if (status == LACUNA_BAD_FILE) throw Failure(could_not_finish, lacuna_last_error());
  require(status);
}

}  // namespace lacuna::convert
