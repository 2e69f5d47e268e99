/* HIP's f16, for C++. On the host its arithmetic is float's, and it needs a compiler with _Float16. */
#ifndef LACUNA_HIP_FP16_H
#define LACUNA_HIP_FP16_H

#ifdef LACUNA_HIP_ON_CUDA
#include <cuda_fp16.h>
#elif defined(__FLT16_MANT_DIG__)
#include <cstdint>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier): these are HIP's names
struct __half {
  __half() = default;
  __half(float value) : data(static_cast<decltype(data)>(value)) {}
  operator float() const { return data; }

  __extension__ _Float16 data;
};

// The bits of a __half.
struct __half_raw {
  __half_raw() = default;
  __half_raw(__half value) { std::memcpy(&x, &value, sizeof x); }
  operator __half() const {
    __half value;
    std::memcpy(&value.data, &x, sizeof x);
    return value;
  }

  uint16_t x;
};

inline __half __float2half(float value) { return value; }
inline float __half2float(__half value) { return value; }
// NOLINTEND(bugprone-reserved-identifier)

#endif
#endif
