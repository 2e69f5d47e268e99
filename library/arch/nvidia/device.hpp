// NVIDIA's side of arch/device.hpp.
#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "arch/launch_options.hpp"
#include "arch/runtime.hpp"
#include "arch/words.hpp"
#include "common/elements.hpp"

#define LACUNA_DEVICE __device__ __forceinline__
#define LACUNA_UNROLL _Pragma("unroll")
#define LACUNA_ROLLED _Pragma("unroll 1")
#define LACUNA_KERNEL(threads, blocks, lanes) __global__ __launch_bounds__(threads, blocks)
#define LACUNA_GRID_CONSTANT __grid_constant__

namespace lacuna::arch {

constexpr bool compiles_for([[maybe_unused]] Chip chip) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  return true;
#else
  return !facts_of(chip).base;
#endif
}

template <int Bytes>
LACUNA_DEVICE std::byte* shared_memory() {
  extern __shared__ __align__(1024) std::byte memory[];  // NOLINT(bugprone-dynamic-static-initializers)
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

LACUNA_DEVICE void lds_barrier() { __syncthreads(); }

LACUNA_DEVICE uint32_t shared_address(const std::byte* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

LACUNA_DEVICE unsigned fresh_thread_index() {
  unsigned index;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index;
}

// Instructions read arguments from constant memory, so they hold no register.
template <class Arguments>
LACUNA_DEVICE const Arguments& fresh_arguments(const Arguments& arguments) {
  return arguments;  // NOLINT(bugprone-return-const-ref-from-parameter): they are the kernel's own
}

// For a path that is rarely taken. The compiler would read its arguments ahead of the enclosing loop, where every
// thread would wait for them to reach the constant cache.
template <class Arguments>
LACUNA_DEVICE const Arguments& cold_arguments(const Arguments& arguments) {
  const Arguments* address = &arguments;
  asm volatile("" : "+l"(address));
  return *address;
}

// The compiler would rather compute this address anew at each use than hold it.
template <class Byte>
LACUNA_DEVICE Byte* in_register(Byte* address) {
  asm volatile("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

// Spelled out, because the compiler would make several instructions of it.
LACUNA_DEVICE const std::byte* nth(const std::byte* first, uint32_t index, uint32_t bytes) {
  asm volatile("mad.wide.u32 %0, %1, %2, %0;" : "+l"(first) : "r"(index), "r"(bytes));
  __builtin_assume(__isGlobal(first));
  return first;
}

inline constexpr int wide_alignment = chunk_bytes;

template <class T>
LACUNA_DEVICE T load_global(const std::byte* address) {
  return *reinterpret_cast<const T*>(address);
}

// Spelled out, because the compiler would split a struct's store into words.
template <class T>
LACUNA_DEVICE void store_global(std::byte* address, const T& value) {
  if constexpr (sizeof(T) < 8) {
    *reinterpret_cast<T*>(address) = value;
  } else if constexpr (sizeof(T) == 8) {
    const auto words = bits_as<Words<2>>(value);
    const uint32_t* w = words.word;
    asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(address), "r"(w[0]), "r"(w[1]) : "memory");
  } else {
    const auto words = bits_as<Chunk>(value);
    const uint32_t* w = words.word;
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3])
                 : "memory");
  }
}

LACUNA_DEVICE int uniform(int value) { return __shfl_sync(0xffffffff, value, 0); }

LACUNA_DEVICE bool any_lane(bool condition) { return __any_sync(0xffffffff, condition ? 1 : 0) != 0; }

// The barriers on either side of count_arrival carry its release and acquire over to the whole block.
LACUNA_DEVICE void finish_own_stores() {}
LACUNA_DEVICE void see_others_stores() {}

LACUNA_DEVICE int count_arrival(int* counter) {
  int earlier;
  asm volatile("atom.acq_rel.gpu.global.add.s32 %0, [%1], 1;" : "=r"(earlier) : "l"(counter) : "memory");
  return earlier;
}

// After a dependent launch, a kernel calls this before it touches global memory. A small grid also lets the next kernel
// start. In a large one, that signal would take each block as long as its own start does.
LACUNA_DEVICE void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  constexpr unsigned small_grid = 400;
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (gridDim.x <= small_grid) asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// The assembler would move the work on these addresses behind the wait, unless that seems to depend on them.
template <class... Bytes>
LACUNA_DEVICE void wait_for_earlier_kernels(Bytes*... ready) {
  if ((reinterpret_cast<uintptr_t>(ready) | ...) != UINTPTR_MAX) wait_for_earlier_kernels();
}

LACUNA_DEVICE void prefetch_to_cache(const std::byte* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

LACUNA_DEVICE float exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

LACUNA_DEVICE float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

LACUNA_DEVICE float from_f16(uint32_t code) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<uint16_t>(code)));
  return value;
}

LACUNA_DEVICE uint32_t to_f16_pair(float low, float high) {
  uint32_t pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

LACUNA_DEVICE uint32_t to_bf16_pair(float low, float high) {
  uint32_t pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

LACUNA_DEVICE uint32_t to_i8(float value) {
  uint32_t code;
  asm("cvt.rni.sat.s8.f32 %0, %1;" : "=r"(code) : "f"(value));
  return code;
}

LACUNA_DEVICE uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  return __byte_perm(low, high,
                     (selector & 7) | (selector >> 4 & 0x70) | (selector >> 8 & 0x700) | (selector >> 12 & 0x7000));
}

// A kernel gets more than 48 KiB of shared memory only after asking, once on each device.
template <auto Kernel>
void allow_shared_memory() {
  static std::atomic<uint64_t> allowed_devices;
  int device = 0;
  check(cudaGetDevice(&device), "finding the current GPU");
  const uint64_t bit = device < 64 ? uint64_t{1} << device : 0;
  if ((allowed_devices.load(std::memory_order_acquire) & bit) != 0) return;
  int bytes = 0;
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device), "querying the GPU");
  check(cudaFuncSetAttribute(Kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "loading a kernel");
  allowed_devices.fetch_or(bit, std::memory_order_release);
}

void launch_function(const void* kernel, dim3 blocks, unsigned threads, int shared_bytes, void* stream,
                     const void* arguments, LaunchOptions options);

template <auto Kernel, class Arguments>
void launch(dim3 blocks, unsigned threads, int shared_bytes, void* stream, const Arguments& arguments,
            LaunchOptions options = {}) {
  if (shared_bytes > 48 * 1024) allow_shared_memory<Kernel>();
  launch_function(reinterpret_cast<const void*>(Kernel), blocks, threads, shared_bytes, stream, &arguments, options);
}

}  // namespace lacuna::arch
