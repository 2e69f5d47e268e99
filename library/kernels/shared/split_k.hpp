// The reduction of a sum whose K several blocks share.
#pragma once

#include <cstdint>

#include "arch/device.hpp"

namespace lacuna {

template <class Accumulator>
LACUNA_DEVICE Accumulator plus(Accumulator a, Accumulator b) {
  return a + b;
}

// Integer sums wrap, as they do in the matrix instructions.
LACUNA_DEVICE int32_t plus(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

template <class Accumulator, int Count>
struct LaneAccumulators {
  Accumulator value[Count];

  LACUNA_DEVICE void add(const LaneAccumulators& other) {
    LACUNA_UNROLL
    for (int i = 0; i < Count; ++i) value[i] = plus(value[i], other.value[i]);
  }
};

// Whether this is the last of so many blocks to have stored its part; then it sees them all. No block waits for
// another, which may not be running yet. The last one resets the counter for the next launch. flag is in shared memory.
template <class IsLeader, class Barrier>
LACUNA_DEVICE bool arrives_last(std::byte* const& workspace, uint32_t index, int blocks, std::byte* flag,
                                IsLeader is_leader, Barrier barrier) {
  arch::finish_own_stores();
  barrier();
  if (is_leader()) {
    int* counter = reinterpret_cast<int*>(workspace) + index;
    const int is_last = arch::count_arrival(counter) == blocks - 1 ? 1 : 0;
    if (is_last != 0) *counter = 0;
    arch::store_shared(flag, is_last);
  }
  barrier();
  if (arch::load_shared<int>(flag) == 0) return false;
  arch::see_others_stores();
  return true;
}

}  // namespace lacuna
