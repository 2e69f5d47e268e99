#pragma once

#include "common/unstructured.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/prefetch.hpp"
#include "kernels/shared/scheduler.hpp"
#include "kernels/shared/tile_copy.hpp"

namespace lacuna {

// Which columns a blocked-ELL matrix's values stand in.
struct Slots {
  Indices indices;
  Divisor block_size;
  Divisor tiles_per_block;  // along M
  int64_t width = 0;
};

struct TiledArguments {
  Schedule schedule;
  int64_t m;
  int64_t n;
  int64_t k;
  Source values;  // its lines run along K or along M, as the kernel's name says
  Source positions;
  Source b;      // and these along K or along N
  bool is_wide;  // all three are
  lacuna_type a_type;
  lacuna_type b_type;
  Prefetch prefetch;
  Output output;
  Slots slots;
};

}  // namespace lacuna
