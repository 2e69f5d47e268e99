#include "io/failure.hpp"

#include <cerrno>
#include <new>
#include <system_error>

#include "api/companions.hpp"
#include "api/structs.hpp"

namespace lacuna {

// The core hides its own definitions of these two, and keeps the message.
lacuna_status report_exception() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return lacuna_internal_report(LACUNA_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    const auto* own = dynamic_cast<const Error*>(&error);
    return lacuna_internal_report(own != nullptr ? own->status() : LACUNA_INTERNAL_ERROR, error.what());
  }
}

void check_newer_fields(const void* fields, size_t known_size, size_t size, const char* name) {
  const std::string_view bytes(static_cast<const char*>(fields), size);
  if (const size_t set = bytes.find_first_not_of('\0', known_size); set != std::string_view::npos) {
    fail(LACUNA_NOT_SUPPORTED, name, " sets a field at byte ", set, ", which this version does not know");
  }
}

namespace io {

void fail_to(const char* action) { bad_file("cannot ", action, ": ", std::generic_category().message(errno)); }

void succeed(lacuna_status status) {
  if (status != LACUNA_SUCCESS) throw Error(status, lacuna_last_error());
}

}  // namespace io
}  // namespace lacuna
