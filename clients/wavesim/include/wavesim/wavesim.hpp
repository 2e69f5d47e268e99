// What the simulator offers beyond HIP.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>

#define WAVESIM_API __attribute__((visibility("default")))

namespace wavesim {

// The running block's LDS. It starts as garbage.
WAVESIM_API std::byte* shared_memory(int bytes);
WAVESIM_API void note_shared_read(const std::byte* address, int bytes);
WAVESIM_API void note_shared_write(const std::byte* address, int bytes);

// Restarts the sequence of orders in which blocks, waves and lanes run.
WAVESIM_API void set_seed(uint64_t seed);

struct LdsInstruction {
  bool writes = false;
  int bytes = 0;  // of each lane

  auto operator<=>(const LdsInstruction&) const = default;
};

struct LdsCost {
  int64_t instructions = 0;
  int64_t cycles = 0;
  int64_t conflict_cycles = 0;  // the part of `cycles` that bank conflicts add
};

// Sums over all waves.
struct Cycles {
  std::map<LdsInstruction, LdsCost> lds;
  int64_t matrix = 0;
};

// What the kernels that `work` launches cost on gfx90a, gfx942 or gfx950. On another chip they fail.
WAVESIM_API Cycles count_cycles(const std::function<void()>& work);

}  // namespace wavesim
