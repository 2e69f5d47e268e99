#pragma once

#include "kernels/launch.hpp"
#include "kernels/shared/group_arrays.hpp"
#include "kernels/shared/lines.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::decoding {

// All that a block needs for its first loads.
struct Inputs {
  ByteLines values;
  ByteLines pattern;
  ByteLines b;  // its columns
  GroupArrays groups;
  int m;
  int n;
  int k;
  int split_k;
  int tile_m;
  Divisor splits;
  Divisor tile_cols;
  Divisor tile_rows;
  uint32_t blocks;
  int expert_count;  // 0 unless the product is grouped
};

struct Arguments {
  Inputs inputs;
  Indices group_ends;
  Compact a;
  View b;
  BadRow* bad_row;
  Output output;
};

}  // namespace lacuna::decoding
