// The one place where exceptions become statuses, for the core and for lacuna::io.
#pragma once

#include <lacuna/lacuna.h>

#include <exception>
#include <new>

#include "common/error.hpp"

// Makes message this thread's lacuna_last_error(), and returns status. It is exported for lacuna::io, and is no part of
// the public API.
extern "C" LACUNA_API lacuna_status lacuna_internal_report(lacuna_status status, const char* message);

namespace lacuna {

// Call it inside a catch block.
[[gnu::cold, gnu::noinline]] inline lacuna_status report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return lacuna_internal_report(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return lacuna_internal_report(LACUNA_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return lacuna_internal_report(LACUNA_INTERNAL_ERROR, error.what());
  } catch (...) {
    return lacuna_internal_report(LACUNA_INTERNAL_ERROR, "an exception of an unknown type was thrown");
  }
}

template <class Body>
lacuna_status guarded(const Body& body) noexcept {
  try {
    body();
    return LACUNA_SUCCESS;
  } catch (...) {
    return report_exception();
  }
}

}  // namespace lacuna
