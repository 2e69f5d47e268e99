// For the libraries that are built on the core's public calls.
#pragma once

#include <lacuna/lacuna.h>

#include <memory>

#include "common/error.hpp"

namespace lacuna {

// Throws the core's error.
inline void succeed(lacuna_status status) {
  if (status != LACUNA_SUCCESS) fail(status, lacuna_last_error());
}

struct Destroy {
  void operator()(lacuna_handle handle) const { lacuna_destroy(handle); }
  void operator()(lacuna_sparse sparse) const { lacuna_sparse_destroy(sparse); }
};

template <class Object>
using Owner = std::unique_ptr<Object, Destroy>;

}  // namespace lacuna
