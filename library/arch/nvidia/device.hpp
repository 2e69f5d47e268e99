// NVIDIA's side of arch/device.hpp.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "arch/runtime.hpp"
#include "arch/words.hpp"
#include "common/elements.hpp"
#include "select/device_traits.hpp"

#define LACUNA_DEVICE __device__ __forceinline__
#define LACUNA_UNROLL _Pragma("unroll")
#define LACUNA_ROLLED _Pragma("unroll 1")
#define LACUNA_KERNEL(threads, blocks, lanes) __global__ __launch_bounds__(threads, blocks)
#define LACUNA_GRID_CONSTANT __grid_constant__

namespace lacuna::arch {

template <int Bytes>
LACUNA_DEVICE std::byte* shared_memory() {
  extern __shared__ __align__(1024) std::byte memory[];
  return memory;
}

template <class T>
LACUNA_DEVICE T load_shared(const std::byte* address) {
  return *reinterpret_cast<const T*>(address);
}

template <class T>
LACUNA_DEVICE void store_shared(std::byte* address, const T& value) {
  *reinterpret_cast<T*>(address) = value;
}

LACUNA_DEVICE void wave_barrier() { __syncwarp(); }

LACUNA_DEVICE uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  return __byte_perm(low, high, (selector & 7) | (selector >> 4 & 0x70) | (selector >> 8 & 0x700) | (selector >> 12 & 0x7000));
}

template <auto Kernel, class Arguments>
void launch(unsigned blocks, unsigned threads, int shared_bytes, void* stream, const Arguments& arguments) {
  void* pointers[] = {const_cast<Arguments*>(&arguments)};
  check(cudaLaunchKernel(Kernel, dim3(blocks), dim3(threads), pointers, shared_bytes, static_cast<cudaStream_t>(stream)),
        "launching a kernel");
}

}  // namespace lacuna::arch
