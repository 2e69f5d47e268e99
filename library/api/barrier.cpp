#include "api/barrier.hpp"

#include <array>
#include <cstdio>
#include <exception>
#include <new>

namespace lacuna {
namespace {

// Of a fixed size, since reporting that memory has run out must not need any.
thread_local std::array<char, 1024> last_error{};

lacuna_status report(lacuna_status status, const char* message) {
  static_cast<void>(std::snprintf(last_error.data(), last_error.size(), "%s", message));
  return status;
}

}  // namespace

lacuna_status report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return report(LACUNA_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return report(LACUNA_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(LACUNA_INTERNAL_ERROR, "an exception of an unknown type was thrown");
  }
}

}  // namespace lacuna

const char* lacuna_last_error() { return lacuna::last_error.data(); }
