// The host's way into the 2:4 product kernels. The GPU must be the thread's current one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/problem.hpp"
#include "select/kernel_spec.hpp"
#include "select/select.hpp"

namespace lacuna {

inline constexpr int64_t default_workspace_bytes = int64_t{32} << 20;

struct LaunchContext {
  DeviceTraits device;
  void* stream = nullptr;
  std::byte* workspace = nullptr;  // aligned to 256 bytes; its counters are used only if K is split
  int64_t workspace_bytes = 0;
};

void launch_spmm(const StructuredProduct& product, const Choice& choice, const LaunchContext& context);

}  // namespace lacuna
