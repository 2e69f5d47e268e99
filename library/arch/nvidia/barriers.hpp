// Barriers for some of a block's waves.
#pragma once

#include "arch/device.hpp"

namespace lacuna::arch {

// A block has 16 barriers, of which __syncthreads takes the first.
LACUNA_DEVICE void named_barrier(int number, unsigned threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(threads) : "memory");
}

// Counts among its threads, but does not wait for them.
LACUNA_DEVICE void pass_barrier(int number, unsigned threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(number), "r"(threads) : "memory");
}

// Of so many neighbouring waves of the block.
template <int Waves>
LACUNA_DEVICE void group_barrier(int group) {
  asm volatile("bar.sync %0, %1;" ::"r"(group + 1), "n"(32 * Waves) : "memory");
}

LACUNA_DEVICE void warpgroup_barrier(int warpgroup) { group_barrier<4>(warpgroup); }

// The first number that no warpgroup has for its own.
inline constexpr int first_free_barrier = 5;

// A warpgroup's barrier that also tells whether the condition holds in any of its threads.
LACUNA_DEVICE bool any_in_warpgroup(int warpgroup, bool condition) {
  uint32_t any;
  asm volatile("{.reg .pred p;\nsetp.ne.u32 p, %2, 0;\nbar.red.or.pred p, %1, 128, p;\nselp.u32 %0, 1, 0, p;}"
               : "=r"(any)
               : "r"(warpgroup + 1), "r"(condition ? 1 : 0)
               : "memory");
  // Or the compiler would take the caller's branch for a divergent one, and give up its uniform registers.
  return uniform(static_cast<int>(any)) != 0;
}

}  // namespace lacuna::arch
