// For the code that both the host and kernels run.
#pragma once

#if defined(__CUDACC__) || defined(__HIP__)
#define LACUNA_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#else
#define LACUNA_HOST_DEVICE inline
#endif

// A kernel's arrays stay in registers only if the loops over them are unrolled.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define LACUNA_UNROLL_ANYWHERE _Pragma("unroll")
#define LACUNA_ROLLED_ANYWHERE _Pragma("unroll 1")
#elif defined(__CUDACC__) || defined(LACUNA_WAVESIM)
#define LACUNA_UNROLL_ANYWHERE
#define LACUNA_ROLLED_ANYWHERE
#else
#define LACUNA_UNROLL_ANYWHERE _Pragma("GCC unroll 16")
#define LACUNA_ROLLED_ANYWHERE
#endif
