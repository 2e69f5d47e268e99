// Steers AMD's compiler in the main loops. None of this changes a result, and NVIDIA's compiler needs none of it.
#pragma once

#include "arch/device.hpp"

namespace lacuna::arch {

// Whether a main loop must spell out its order: left alone, clang saves registers and awaits each read of LDS at once.
#ifdef LACUNA_BACKEND_NVIDIA
inline constexpr bool needs_pacing = false;
#else
inline constexpr bool needs_pacing = true;
#endif

// No instruction moves across this.
LACUNA_DEVICE void keep_order() {
#ifdef __AMDGCN__
  __builtin_amdgcn_sched_barrier(0);
#endif
}

// Before a loop that keeps loads in flight. With earlier ones pending, each turn would begin by awaiting them all.
LACUNA_DEVICE void await_loads() {
#ifdef __GFX9__
  __builtin_amdgcn_s_waitcnt(0x0f70);  // vmcnt(0) alone
#endif
}

// A constant that fills several registers would be set up once before the outermost loop, and then be spilled.
LACUNA_DEVICE uint32_t fresh_constant(uint32_t value) {
#ifdef __AMDGCN__
  asm volatile("" : "+v"(value));
#endif
  return value;
}

// Where the epilogue reads sums that fill all accumulation registers. clang would shuffle them first, and so spill.
template <class Accumulators>
LACUNA_DEVICE void keep_in_accumulators([[maybe_unused]] Accumulators& acc) {
#ifdef __GFX9__
  asm volatile("" : "+a"(acc));
#endif
}

}  // namespace lacuna::arch
