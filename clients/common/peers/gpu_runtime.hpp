// HIP's or CUDA's runtime, for clients: LACUNA_GPU(Malloc) is hipMalloc or cudaMalloc.
#pragma once

#ifdef LACUNA_BACKEND_NVIDIA
#include <cuda_runtime_api.h>
#include <library_types.h>
#define LACUNA_GPU(name) cuda##name
#define LACUNA_GPU_TYPE(name) CUDA_##name
#else
#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#define LACUNA_GPU(name) hip##name
#define LACUNA_GPU_TYPE(name) HIP_##name
#endif

#include <string>

#include "common/device.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients::gpu {

using Stream = LACUNA_GPU(Stream_t);

// The runtime keeps a failed call's error until it is read, and the next launch would be blamed for it.
inline void clear_last_error() { static_cast<void>(LACUNA_GPU(GetLastError)()); }

inline void check(LACUNA_GPU(Error_t) error, const char* action) {
  if (error == LACUNA_GPU(Success)) return;
  clear_last_error();
  throw Error(LACUNA_DEVICE_ERROR, std::string(action) + " failed: " + LACUNA_GPU(GetErrorString)(error));
}

inline LACUNA_GPU(DataType) data_type(lacuna_type type) {
  switch (type) {
    case LACUNA_F16:
      return LACUNA_GPU_TYPE(R_16F);
    case LACUNA_BF16:
      return LACUNA_GPU_TYPE(R_16BF);
    case LACUNA_F32:
      return LACUNA_GPU_TYPE(R_32F);
    case LACUNA_F64:
      return LACUNA_GPU_TYPE(R_64F);
    case LACUNA_COMPLEX_F32:
      return LACUNA_GPU_TYPE(C_32F);
    case LACUNA_COMPLEX_F64:
      return LACUNA_GPU_TYPE(C_64F);
    case LACUNA_I8:
      return LACUNA_GPU_TYPE(R_8I);
    case LACUNA_I32:
      return LACUNA_GPU_TYPE(R_32I);
    case LACUNA_F8_E4M3:
      return LACUNA_GPU_TYPE(R_8F_E4M3);
    case LACUNA_F8_E5M2:
      return LACUNA_GPU_TYPE(R_8F_E5M2);
#ifndef LACUNA_BACKEND_NVIDIA
    case LACUNA_F8_E4M3_FNUZ:
      return HIP_R_8F_E4M3_FNUZ;
    case LACUNA_F8_E5M2_FNUZ:
      return HIP_R_8F_E5M2_FNUZ;
#endif
    default:
      throw Refusal(std::string("it is not run in ") + lacuna_type_name(type));
  }
}

}  // namespace lacuna::clients::gpu
