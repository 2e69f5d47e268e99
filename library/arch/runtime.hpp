// The HIP runtime. On NVIDIA its names stand for CUDA's.
#pragma once

#ifdef LACUNA_BACKEND_NVIDIA
#include "arch/nvidia/runtime.hpp"
#else
#include <hip/hip_runtime_api.h>
#endif

#include "arch/chips.hpp"
#include "common/error.hpp"

namespace lacuna::arch {

#ifdef LACUNA_BACKEND_NVIDIA
inline constexpr Vendor vendor = Vendor::nvidia;
#else
inline constexpr Vendor vendor = Vendor::amd;
#endif

inline void check(hipError_t error, const char* action) {
  if (error == hipSuccess) return;
  static_cast<void>(hipGetLastError());  // reported here, so it must not surprise the caller's next check
  fail(error == hipErrorOutOfMemory ? LACUNA_OUT_OF_MEMORY : LACUNA_DEVICE_ERROR, action,
       " failed: ", hipGetErrorString(error));
}

}  // namespace lacuna::arch
