#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>

#include "api/device.hpp"
#include "api/memory.hpp"
#include "common/problem.hpp"

// Never changes once it is made, so that many threads may read it.
struct lacuna_sparse_s {
  int device = LACUNA_DEVICE_HOST;
  lacuna_type type = LACUNA_F16;  // as the caller gave it; the arrays may hold another encoding
  lacuna_2_4 arrays = lacuna_2_4_shape(LACUNA_F16, 0, 0);
  lacuna::Structured checked;
  lacuna::Buffer memory;
  int64_t owned_bytes = 0;
};

namespace lacuna {

const lacuna_sparse_s& sparse_on(const Device& device, lacuna_sparse sparse, const char* name);

}  // namespace lacuna
