// Steers AMD's compiler in the main loops. None of this changes a result, and NVIDIA's compiler needs none of it.
#pragma once

#include "arch/device.hpp"

namespace lacuna::arch {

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

// A copy of some of a kernel's arguments, read with one wait. clang would read each where it is first used, and so
// stall several times in a row before the first load.
template <class Arguments>
LACUNA_DEVICE Arguments preloaded(const Arguments& arguments) {
#ifdef __AMDGCN__
  // One statement asks for them all, since loads of arguments may sink past any barrier.
  using Run = uint32_t __attribute__((ext_vector_type(16)));
  Run runs[(sizeof(Arguments) + sizeof(Run) - 1) / sizeof(Run)];
  __builtin_memcpy(runs, &arguments, sizeof(Arguments));
  if constexpr (sizeof runs <= 2 * sizeof(Run)) {
    asm volatile("" : "+s"(runs[0]), "+s"(runs[1]));
  } else if constexpr (sizeof runs == 3 * sizeof(Run)) {
    asm volatile("" : "+s"(runs[0]), "+s"(runs[1]), "+s"(runs[2]));
  } else {
    asm volatile("" : "+s"(runs[0]), "+s"(runs[1]), "+s"(runs[2]), "+s"(runs[3]));
  }
  static_assert(sizeof runs > sizeof(Run) && sizeof runs <= 4 * sizeof(Run));
  Arguments copy;
  __builtin_memcpy(&copy, runs, sizeof copy);
  return copy;
#else
  return arguments;
#endif
}

// A copy in a vector register, made here and no earlier. clang would set up a constant before the outermost loop, or
// begin every branch's work on the sums before the branches, and then spill.
template <class T>
LACUNA_DEVICE T fresh_copy(T value) {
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
    word = fresh_copy(word);
    word = keeps ? word : 0;
  }
  return bits_as<T>(words);
}

}  // namespace lacuna::arch
