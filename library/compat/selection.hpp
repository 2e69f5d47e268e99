// What an algorithm selection holds. Callers save these numbers and read them back, but no kernel depends on them.
#pragma once

#include <hipsparselt/hipsparselt.h>

#include <array>
#include <cstdint>

#include "compat/opaque.hpp"

namespace lacuna::compat {

struct Selection {
  static constexpr Kind kind = selection_kind;
  std::array<int32_t, HIPSPARSELT_MATMUL_SPLIT_K_BUFFERS + 1> attributes;
};

}  // namespace lacuna::compat
