#pragma once

#include "kernels/shape.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::paced {

// Buffers have this size or none, so an offset with the highest bit is outside them all.
inline constexpr uint32_t buffer_bytes = 0x7fffffff;
inline constexpr uint32_t outside = 0x80000000;
// Strides are below this. Saying so again lets the compiler multiply in 24 bits.
inline constexpr uint32_t longest_stride = outside / tallest_tile;

// An operand whose lines are contiguous. Strides count bytes.
struct Lines {
  const std::byte* data;
  int64_t batch_stride;
  uint32_t stride;
};

// All that a block needs before its first load.
struct Inputs {
  Lines values;
  Lines positions;
  Lines b;
  Schedule schedule;
  uint32_t blocks;
  uint32_t stagger;  // the bits of a tile's number that say at which stage its walk along K begins
  int m;
  int n;
  int k;
};

struct Arguments {
  Inputs inputs;
  uint32_t d_stride;  // in bytes, if the epilogue is a common one, and else 0
  Output output;
};

}  // namespace lacuna::paced
