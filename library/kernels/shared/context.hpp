// Where a product's kernels run. The GPU must be the thread's current one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "select/kernel_spec.hpp"
#include "select/select.hpp"

namespace lacuna {

struct LaunchContext {
  DeviceTraits device;
  void* stream = nullptr;
  std::byte* workspace = nullptr;  // aligned to 256 bytes; its counters are used only if there are splits
  int64_t workspace_bytes = 0;
  BadRow* bad_row = nullptr;
};

}  // namespace lacuna
