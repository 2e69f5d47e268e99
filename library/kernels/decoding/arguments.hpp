#pragma once

#include "kernels/launch.hpp"
#include "kernels/shared/lines.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::decoding {

// The scales and the zero points are indexed alike.
struct GroupArrays {
  const std::byte* scales;
  const std::byte* zero_points;
  int64_t batch_stride;
  int row_stride;
  int group_bits;
  int scale_bytes;
};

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
