// Marks the functions that both the host and kernels call.
#pragma once

#if defined(__CUDACC__) || defined(__HIP__)
#define LACUNA_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#else
#define LACUNA_HOST_DEVICE inline
#endif
