// The one place where exceptions become statuses.
#pragma once

#include <lacuna/lacuna.h>

#include "common/error.hpp"

namespace lacuna {

// Call it inside a catch block. It keeps the message for lacuna_last_error().
lacuna_status report_exception() noexcept;

template <class Body>
lacuna_status guarded(const Body& body) noexcept {
  try {
    body();
    return LACUNA_SUCCESS;
  } catch (...) {
    return report_exception();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(LACUNA_INVALID_POINTER, name, " is NULL");
  return *pointer;
}

}  // namespace lacuna
