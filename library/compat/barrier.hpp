// Where Lacuna's statuses become exceptions, and exceptions hipSPARSELt's statuses. cuSPARSELt's have the same values.
#pragma once

#include <hipsparselt/hipsparselt.h>
#include <lacuna/lacuna.h>

#include "common/calls.hpp"

namespace lacuna::compat {

// Call it inside a catch block. It keeps the message for last_error().
hipsparseStatus_t report_exception() noexcept;
const char* last_error();

template <class Body>
hipsparseStatus_t guarded(const Body& body) noexcept {
  try {
    body();
    return HIPSPARSE_STATUS_SUCCESS;
  } catch (...) {
    return report_exception();
  }
}

}  // namespace lacuna::compat
