#include "compat/barrier.hpp"

#include <array>
#include <cstdio>
#include <new>

namespace lacuna::compat {
namespace {

thread_local std::array<char, 1024> message{};

hipsparseStatus_t status_of(const std::exception& exception) {
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) return HIPSPARSE_STATUS_ALLOC_FAILED;
  const auto* error = dynamic_cast<const Error*>(&exception);
  switch (error == nullptr ? LACUNA_INTERNAL_ERROR : error->status()) {
    case LACUNA_NOT_SUPPORTED:
      return HIPSPARSE_STATUS_NOT_SUPPORTED;
    case LACUNA_OUT_OF_MEMORY:
      return HIPSPARSE_STATUS_ALLOC_FAILED;
    case LACUNA_DEVICE_ERROR:
      return HIPSPARSE_STATUS_EXECUTION_FAILED;
    case LACUNA_INTERNAL_ERROR:
      return HIPSPARSE_STATUS_INTERNAL_ERROR;
    default:
      return HIPSPARSE_STATUS_INVALID_VALUE;
  }
}

}  // namespace

hipsparseStatus_t report_exception() noexcept {
  try {
    throw;
  } catch (const std::exception& exception) {
    static_cast<void>(std::snprintf(message.data(), message.size(), "%s", exception.what()));
    return status_of(exception);
  }
}

const char* last_error() { return message.data(); }

}  // namespace lacuna::compat
