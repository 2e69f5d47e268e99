// Finding GPUs, and asking what they are.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <optional>
#include <string>

#include "arch/device_traits.hpp"
#include "arch/runtime.hpp"

namespace lacuna::arch {

struct Gpu {
  lacuna_backend backend = LACUNA_BACKEND_AMD_GPU;
  std::string name;
  std::string architecture;  // without features such as ":sramecc+:xnack-"
  int64_t memory_bytes = 0;
  int64_t last_cache_bytes = 0;  // the Infinity Cache where there is one, and else L2
  DeviceTraits traits;
};

// 0 without a driver.
int gpu_count();
// The first served GPU, where a card comes before a processor's integrated GPU. Empty if none is served.
std::optional<int> default_gpu();
// Refuses a GPU that this build has no kernels for.
Gpu query_gpu(int ordinal);

// Makes a GPU the thread's current one, and then restores the caller's.
class CurrentGpu {
 public:
  explicit CurrentGpu(int ordinal) : ordinal_(ordinal) {
    check(hipGetDevice(&previous_), "asking for the current GPU");
    if (previous_ != ordinal_) check(hipSetDevice(ordinal_), "selecting the GPU");
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu() {
    if (previous_ != ordinal_) static_cast<void>(hipSetDevice(previous_));
  }

 private:
  int ordinal_;
  int previous_ = 0;
};

}  // namespace lacuna::arch
