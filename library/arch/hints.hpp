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

// Whether a load under a condition is one instruction. On AMD it is a branch, inside which clang awaits the load.
inline constexpr bool predicates_loads = vendor == Vendor::nvidia;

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

// Before a loop that needs these of the kernel's arguments. Each turn would load them anew, and await that.
template <class... Numbers>
LACUNA_DEVICE void hold_arguments([[maybe_unused]] const Numbers&... arguments) {
#ifdef __AMDGCN__
  ([](auto argument) { asm volatile("" : : "s"(argument)); }(arguments), ...);
#endif
}

// A selection that stays one. clang would branch instead, and move the value's load and its wait into the branch.
template <class T>
LACUNA_DEVICE T zero_unless(bool keeps, const T& value) {
  auto words = bits_as<Words<sizeof(T) / 4>>(value);
  LACUNA_UNROLL
  for (uint32_t& word : words.word) {
#ifdef __AMDGCN__
    asm volatile("" : "+v"(word));
#endif
    word = keeps ? word : 0;
  }
  return bits_as<T>(words);
}

// Where the epilogue reads sums that fill all accumulation registers. clang would shuffle them first, and so spill.
template <class Accumulators>
LACUNA_DEVICE void keep_in_accumulators([[maybe_unused]] Accumulators& acc) {
#ifdef __GFX9__
  asm volatile("" : "+a"(acc));
#endif
}

}  // namespace lacuna::arch
