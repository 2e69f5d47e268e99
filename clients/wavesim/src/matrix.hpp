// The models of the matrix instructions.
#pragma once

#include <cstdint>

#include "chips.hpp"

namespace wavesim {

inline constexpr int max_lanes = 64;

enum class Format : uint8_t { f16, bf16, i8, e4m3, e5m2, f32, f64 };

// A row of wavesim/instructions.def.
struct MatrixInstruction {
  const char* name;
  bool sparse;
  int architectures;
  Format a_format;
  Format b_format;
  int k;
  int a_run;
  int b_run;
  int d_run;
};

// A wave's operands, by register and then by lane.
struct alignas(64) Registers {
  using Operand = uint32_t[8][max_lanes];
  Operand a;
  Operand b;
  Operand d;
  uint32_t index[max_lanes];
};

// D += A·B.
void execute(const MatrixInstruction& instruction, const Chip& chip, Registers& registers);

}  // namespace wavesim
