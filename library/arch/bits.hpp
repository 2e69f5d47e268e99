// Instructions on the bits of a word, and the exchange of words between a wave's lanes.
#pragma once

#include "arch/device.hpp"

namespace lacuna::arch {

#ifdef LACUNA_BACKEND_NVIDIA

LACUNA_DEVICE int count_bits(uint32_t word) { return __popc(word); }
LACUNA_DEVICE uint32_t funnel_shift(uint32_t low, uint32_t high, uint32_t bits) {
  return __funnelshift_r(low, high, bits);
}
LACUNA_DEVICE uint32_t of_lane(uint32_t word, unsigned lane) { return __shfl_sync(0xffffffff, word, lane); }

template <int Lanes>
LACUNA_DEVICE uint32_t of_group_lane(uint32_t word, unsigned lane) {
  return __shfl_sync(0xffffffff, word, lane, Lanes);
}

// The four bytes of high:low from byte place % 4 on.
LACUNA_DEVICE uint32_t bytes_from(uint32_t low, uint32_t high, uint32_t place) {
  uint32_t word;
  asm("prmt.b32.f4e %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(place));
  return word;
}

LACUNA_DEVICE uint32_t native_selector(uint32_t selector) {
  return (selector & 7) | (selector >> 4 & 0x70) | (selector >> 8 & 0x700) | (selector >> 12 & 0x7000);
}

// __byte_perm would mask the selector first.
LACUNA_DEVICE uint32_t permute_natively(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t word;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(selector));
  return word;
}

LACUNA_DEVICE uint32_t moved(uint32_t word) { return word; }

// The same value, by way of a shuffle, or the assembler would work it out anew in each turn of a loop. All lanes of the
// wave must ask together.
LACUNA_DEVICE uint32_t kept(uint32_t word) { return of_lane(word, threadIdx.x % 32); }

#else

// A copy in another register, so that a load can go into the first. clang would load elsewhere instead, and await that
// at the end of the loop to move it back.
LACUNA_DEVICE uint32_t moved(uint32_t word) {
#ifdef __AMDGCN__
  asm volatile("v_mov_b32 %0, %1" : "=&v"(word) : "v"(word));
#endif
  return word;
}

LACUNA_DEVICE uint32_t kept(uint32_t word) { return word; }

LACUNA_DEVICE int count_bits(uint32_t word) { return __builtin_popcount(word); }

// The word of high:low that begins at bit bits % 32.
LACUNA_DEVICE uint32_t funnel_shift(uint32_t low, uint32_t high, uint32_t bits) {
  return __builtin_amdgcn_alignbit(high, low, bits);
}

// That lane's word. All lanes of the wave must ask together.
LACUNA_DEVICE uint32_t of_lane(uint32_t word, unsigned lane) {
  return __builtin_amdgcn_ds_bpermute(static_cast<int>(4 * lane), static_cast<int>(word));
}

// The same, where the lane counts within the caller's group of so many.
template <int Lanes>
LACUNA_DEVICE uint32_t of_group_lane(uint32_t word, unsigned lane) {
  return of_lane(word, (threadIdx.x & -Lanes) + lane);
}

// permute_bytes in two steps, for a selector that is not a constant but serves many times.
LACUNA_DEVICE uint32_t native_selector(uint32_t selector) { return selector; }
LACUNA_DEVICE uint32_t permute_natively(uint32_t low, uint32_t high, uint32_t selector) {
  return permute_bytes(low, high, selector);
}

#endif

}  // namespace lacuna::arch
