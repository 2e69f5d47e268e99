// What the main loops over tiles are told of a product, whatever the format of its A.
#pragma once

#include "kernels/launch.hpp"
#include "kernels/operands/slots.hpp"
#include "kernels/shared/group_arrays.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"
#include "kernels/shared/stage.hpp"

namespace lacuna {

// Which operands are copies whose lines are filled up with zeros to whole chunks.
struct Padding {
  bool values = false;
  bool positions = false;
  bool b = false;
};

// A as the main loops walk it.
struct TiledA {
  View values;
  int64_t k = 0;
  View positions = {};  // of 2:4
  Slots slots = {};     // of blocked-ELL
  Padding padded = {};
  GroupArrays groups = {};  // if the values are codes
};

using TiledProduct = Product<TiledA>;

TiledProduct tiled_product_of(const AnyProduct& product, const Launch& launch);
Schedule schedule_of(const TiledProduct& product, const Launch& launch);

// Calls launch_loop, on aligned copies of the operands that are not aligned.
void launch_realigned(TiledProduct product, const Launch& launch,
                      void (*launch_loop)(const TiledProduct&, const Launch&));

// For the loops whose own waves fill the stages. This is what their first loads need.
struct StagedInputs {
  Schedule schedule;
  int64_t m;
  int64_t n;
  int64_t k;
  Source values;  // its lines run along K or along M, as the kernel's name says
  Source positions;
  Source b;  // and these along K or along N
};

struct StagedArguments : StagedInputs {
  bool is_wide;  // all three sources are
  lacuna_type a_type;
  lacuna_type b_type;
  Output output;
  Slots slots;
};

StagedArguments staged_arguments(const TiledProduct& product, const Launch& launch);

}  // namespace lacuna
