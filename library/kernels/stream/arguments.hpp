#pragma once

#include "kernels/launch.hpp"
#include "kernels/shared/lines.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::stream {

// All that a block needs for its first load. It fits 128 bytes, and so arrives at once.
struct Inputs {
  ByteLines values;
  ByteLines positions;
  ByteLines b;  // along K or along N, as the kernel's name says
  int m;
  int n;
  int k;
  int split_k;
  Divisor splits;
  Divisor tile_cols;
  Divisor tile_rows;
  uint32_t blocks;
};

struct Arguments {
  Inputs inputs;
  bool has_common_epilogue;
  bool stores_whole_pieces;  // D's rows are contiguous and aligned, and its edge cuts no piece
  Output output;             // never transposed
};

}  // namespace lacuna::stream
