/* HIP's bf16, for C++. On the host its arithmetic is float's. */
#ifndef LACUNA_HIP_BFLOAT16_H
#define LACUNA_HIP_BFLOAT16_H

#ifdef LACUNA_HIP_ON_CUDA
#include <cuda_bf16.h>

using hip_bfloat16 = __nv_bfloat16;
#else
#include <cmath>
#include <cstdint>
#include <cstring>

struct hip_bfloat16 {
  hip_bfloat16() = default;

  // To nearest, ties to even. Rounding would turn some NaNs into infinities.
  explicit hip_bfloat16(float value) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    data = static_cast<uint16_t>((std::isnan(value) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }

  operator float() const {
    const uint32_t bits = uint32_t{data} << 16;
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  uint16_t data;
};
#endif

#endif
