// AMD's side of arch/device.hpp.
#pragma once

#include <hip/hip_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "arch/launch_options.hpp"
#include "arch/runtime.hpp"
#include "arch/words.hpp"
#include "common/elements.hpp"

#ifdef LACUNA_WAVESIM
#define LACUNA_DEVICE inline
#define LACUNA_UNROLL
#else
#define LACUNA_DEVICE __device__ __forceinline__
#define LACUNA_UNROLL _Pragma("unroll")
#endif
#define LACUNA_ROLLED _Pragma("nounroll")
// A kernel of which `blocks` must fit one compute unit. HIP counts waves for each of its four SIMDs instead.
#define LACUNA_KERNEL(threads, blocks, lanes) \
  __global__ __launch_bounds__(threads, ((threads) * (blocks) / (lanes) + 3) / 4)
#define LACUNA_GRID_CONSTANT

namespace lacuna::arch {

// One binary holds every chip's kernels by name, and each target compiles the bodies of its own alone.
constexpr bool compiles_for([[maybe_unused]] Chip chip) {
#if defined(__HIP_DEVICE_COMPILE__)
  return model_named(__amdgcn_processor__)->chip == chip;
#elif defined(LACUNA_WAVESIM)
  return true;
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

// Copies a T to or from LDS. A memcpy has no aliasing information, and on gfx950 clang would precede it with a wait for
// every load that goes straight into LDS.
template <class T>
LACUNA_DEVICE void copy_aligned(void* to, const void* from) {
#ifdef __gfx950__
  using Word = std::conditional_t<alignof(T) == 1, uint8_t, std::conditional_t<alignof(T) == 2, uint16_t, uint32_t>>;
  using Piece [[gnu::may_alias, gnu::vector_size(alignof(T))]] = Word;
  LACUNA_UNROLL
  for (size_t i = 0; i < sizeof(T) / alignof(T); ++i) static_cast<Piece*>(to)[i] = static_cast<const Piece*>(from)[i];
#else
  __builtin_memcpy(__builtin_assume_aligned(to, alignof(T)), __builtin_assume_aligned(from, alignof(T)), sizeof(T));
#endif
}

template <class T>
LACUNA_DEVICE T load_shared(const std::byte* address) {
#ifdef LACUNA_WAVESIM
  wavesim::note_shared_read(address, sizeof(T));
#endif
  T value;
  copy_aligned<T>(&value, address);
  return value;
}

template <class T>
LACUNA_DEVICE void store_shared(std::byte* address, const T& value) {
#ifdef LACUNA_WAVESIM
  wavesim::note_shared_write(address, sizeof(T));
#endif
  copy_aligned<T>(address, &value);
}

// A barrier of the block that orders accesses to LDS alone, so loads from global memory stay in flight across it.
LACUNA_DEVICE void lds_barrier() {
#ifdef __gfx950__
  // A fence of the workgroup would also await the loads that go straight into LDS.
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront", "local");
  __builtin_amdgcn_s_waitcnt(0xc07f);  // lgkmcnt(0) alone
#else
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
#endif
  // On RDNA 3 and 4, clang 19 awaits all loads before the builtin, and on RDNA 4 its fence does not wait for LDS.
#if __clang_major__ < 22 && defined(__GFX11__)
  asm volatile("s_waitcnt lgkmcnt(0)\ns_barrier" ::: "memory");
#elif __clang_major__ < 22 && defined(__GFX12__)
  asm volatile("s_wait_dscnt 0\ns_barrier_signal -1\ns_barrier_wait -1" ::: "memory");
#else
  __builtin_amdgcn_s_barrier();
#endif
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

// The compiler would compute all that depends on the thread's index or on the arguments once, before the outermost
// loop, and then spill it. It cannot see through these two, so what follows from them stays where it is written.
LACUNA_DEVICE unsigned fresh_thread_index() {
  unsigned index = threadIdx.x;
#ifndef LACUNA_WAVESIM
  asm volatile("" : "+v"(index));
#endif
  return index;
}

// Of the kernel's only parameter.
template <class Arguments>
LACUNA_DEVICE const Arguments& fresh_arguments([[maybe_unused]] const Arguments& arguments) {
#ifdef __HIP_DEVICE_COMPILE__
  auto* segment = __builtin_amdgcn_kernarg_segment_ptr();
  asm volatile("" : "+s"(segment));
  return *(const Arguments*)segment;  // only this cast changes the address space
#else
  return arguments;  // NOLINT(bugprone-return-const-ref-from-parameter): it is never a temporary
#endif
}

template <class Arguments>
LACUNA_DEVICE const Arguments& cold_arguments(const Arguments& arguments) {
  return fresh_arguments(arguments);
}

template <class Byte>
LACUNA_DEVICE Byte* in_register(Byte* address) {
  return address;
}

LACUNA_DEVICE const std::byte* nth(const std::byte* first, uint32_t index, uint32_t bytes) {
  return first + uint64_t{index} * bytes;
}

// Global memory takes a wide access at any address.
inline constexpr int wide_alignment = 1;

template <class T>
LACUNA_DEVICE T load_global(const std::byte* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof(T));
  return value;
}

template <class T>
LACUNA_DEVICE void store_global(std::byte* address, const T& value) {
  __builtin_memcpy(address, &value, sizeof(T));
}

// Byte i of the result is byte (selector >> 8 i) & 7 of high:low.
LACUNA_DEVICE uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  return __builtin_amdgcn_perm(high, low, selector);
}

// Tells the compiler that all lanes of the wave hold this value, so that it may live in a scalar register.
LACUNA_DEVICE int uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

// All lanes of the wave must ask together.
LACUNA_DEVICE bool any_lane(bool condition) { return __any(condition ? 1 : 0) != 0; }

// Until L2 has the wave's stores, and its write-backs and invalidations are done. A fence of the block's scope need not
// wait for that, and clang 22 may drop the wait of a wider one.
LACUNA_DEVICE void await_memory() {
#if defined(__GFX9__)
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
#elif defined(__GFX10__) || defined(__GFX11__)
  asm volatile("s_waitcnt vmcnt(0)\n\ts_waitcnt_vscnt null, 0" ::: "memory");
#elif defined(__GFX12__)
  asm volatile("s_wait_loadcnt 0\n\ts_wait_storecnt 0" ::: "memory");
#endif
}

// Handing data between blocks takes these three in turn, with a barrier between each two. In LLVM's memory model they
// chain from any thread of one block, through the two threads that count, to any thread of a later one. A block's waves
// share every cache that a release writes back, so one thread does that for all, once their stores have reached it.
LACUNA_DEVICE void finish_own_stores() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  await_memory();
}

// By one thread of the block. On a GPU of several chiplets, the agent's fences write the L2 back and invalidate it.
LACUNA_DEVICE int count_arrival(int* counter) {
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  await_memory();
  const int earlier = atomicAdd(counter, 1);
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  await_memory();  // only the wave's own loads are sure to stay behind its invalidation
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  return earlier;
}

// On RDNA a block spans two compute units, and this invalidates the L0 of the wave's own. On CDNA it costs nothing.
LACUNA_DEVICE void see_others_stores() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); }

// A stream's kernels never overlap here.
template <class... Bytes>
LACUNA_DEVICE void wait_for_earlier_kernels(Bytes*... /*ready*/) {}
LACUNA_DEVICE void prefetch_to_cache(const std::byte* /*address*/) {}

LACUNA_DEVICE float exp2(float x) { return __builtin_amdgcn_exp2f(x); }
LACUNA_DEVICE float reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

LACUNA_DEVICE float from_f16(uint32_t code) {
  return static_cast<float>(bits_as<_Float16>(static_cast<uint16_t>(code)));
}
LACUNA_DEVICE uint32_t to_bf16_pair(float low, float high) { return encode_bf16(low) | encode_bf16(high) << 16; }
LACUNA_DEVICE uint32_t to_i8(float value) { return saturate(value, INT8_MIN, INT8_MAX); }

LACUNA_DEVICE uint32_t to_f16_pair(float low, float high) {
  const _Float16 pair[] = {static_cast<_Float16>(low), static_cast<_Float16>(high)};
  return bits_as<uint32_t>(pair);
}

template <auto Kernel, class Arguments>
void launch(unsigned blocks, unsigned threads, [[maybe_unused]] int shared_bytes, void* stream,
            const Arguments& arguments, LaunchOptions /*options*/ = {}) {
#ifdef LACUNA_WAVESIM
  const auto kernel = Kernel;  // the simulator needs its type to call it
#else
  const auto* kernel = reinterpret_cast<const void*>(Kernel);
#endif
  void* pointers[] = {const_cast<Arguments*>(&arguments)};
  check(hipLaunchKernel(kernel, dim3(blocks), dim3(threads), pointers, 0, static_cast<hipStream_t>(stream)),
        "launching a kernel");
}

}  // namespace lacuna::arch
