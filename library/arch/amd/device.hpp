// AMD's side of arch/device.hpp.
#pragma once

#include <hip/hip_runtime.h>

#include <cstddef>
#include <cstdint>

#include "arch/runtime.hpp"
#include "arch/words.hpp"
#include "common/elements.hpp"
#include "select/device_traits.hpp"

#ifdef LACUNA_WAVESIM
#define LACUNA_DEVICE inline
#define LACUNA_UNROLL
#else
#define LACUNA_DEVICE __device__ __forceinline__
#define LACUNA_UNROLL _Pragma("unroll")
#endif
#define LACUNA_ROLLED _Pragma("nounroll")
// A kernel of which `blocks` must fit one compute unit. HIP counts waves for each of its four SIMDs instead.
#define LACUNA_KERNEL(threads, blocks, lanes) __global__ __launch_bounds__(threads, ((threads) * (blocks) / (lanes) + 3) / 4)
#define LACUNA_GRID_CONSTANT

namespace lacuna::arch {

// One binary holds every chip's kernels by name, and each target compiles the bodies of its own alone.
constexpr bool compiles_for([[maybe_unused]] Chip chip) {
#if defined(__gfx90a__)
  return chip == Chip::gfx90a;
#elif defined(__gfx942__)
  return chip == Chip::gfx942;
#elif defined(__gfx950__)
  return chip == Chip::gfx950;
#elif defined(__gfx1100__)
  return chip == Chip::gfx1100;
#elif defined(__gfx1200__) || defined(__gfx1201__)
  return chip == Chip::gfx12;
#elif defined(LACUNA_WAVESIM)
  return chip < Chip::sm80;
#else
  return false;
#endif
}

// The block's LDS: one allocation a kernel, of the size that launch() is given.
template <int Bytes>
LACUNA_DEVICE std::byte* shared_memory() {
#ifdef LACUNA_WAVESIM
  return wavesim::shared_memory(Bytes);
#else
  __shared__ Chunk memory[Bytes / chunk_bytes];
  return reinterpret_cast<std::byte*>(memory);
#endif
}

template <class T>
LACUNA_DEVICE T load_shared(const std::byte* address) {
#ifdef LACUNA_WAVESIM
  wavesim::note_shared_read(address, sizeof(T));
#endif
  T value;
  __builtin_memcpy(&value, __builtin_assume_aligned(address, alignof(T)), sizeof(T));
  return value;
}

template <class T>
LACUNA_DEVICE void store_shared(std::byte* address, const T& value) {
#ifdef LACUNA_WAVESIM
  wavesim::note_shared_write(address, sizeof(T));
#endif
  __builtin_memcpy(__builtin_assume_aligned(address, alignof(T)), &value, sizeof(T));
}

// Orders LDS accesses among the lanes of one wave.
LACUNA_DEVICE void wave_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// Byte i of the result is byte (selector >> 8 i) & 7 of high:low.
LACUNA_DEVICE uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  return __builtin_amdgcn_perm(high, low, selector);
}

// Tells the compiler that all lanes of the wave hold this value, so that it may live in a scalar register.
LACUNA_DEVICE int uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

// Between blocks. On a GPU of several chiplets these write the L2 back and invalidate it.
LACUNA_DEVICE void release_to_device() { __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent"); }
LACUNA_DEVICE void acquire_from_device() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent"); }

template <auto Kernel, class Arguments>
void launch(unsigned blocks, unsigned threads, [[maybe_unused]] int shared_bytes, void* stream,
            const Arguments& arguments) {
  void* pointers[] = {const_cast<Arguments*>(&arguments)};
  check(hipLaunchKernel(Kernel, dim3(blocks), dim3(threads), pointers, 0, static_cast<hipStream_t>(stream)),
        "launching a kernel");
}

}  // namespace lacuna::arch
