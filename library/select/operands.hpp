// The pairs of input types that GPU kernels are compiled for.
#pragma once

#include <cstdint>

namespace lacuna {

// The FP8 pairs are in the chip's own encoding; widened takes any, as bf16.
enum class Operands : uint8_t { f16, bf16, i8, e4m3, e5m2, e4m3_e5m2, e5m2_e4m3, widened, f32, f64, c32, c64 };

constexpr bool is_native_fp8(Operands operands) { return operands > Operands::i8 && operands < Operands::widened; }

// These are summed in their own type, and are large enough to be fetched one by one.
constexpr bool is_full_precision(Operands operands) { return operands >= Operands::f32; }

constexpr int stored_bytes(Operands operands) {
  if (operands == Operands::c64) return 16;
  if (operands >= Operands::f64) return 8;
  if (operands == Operands::f32) return 4;
  return operands <= Operands::bf16 ? 2 : 1;
}

constexpr int multiplied_bytes(Operands operands) { return operands == Operands::widened ? 2 : stored_bytes(operands); }
constexpr int sum_bytes(Operands operands) { return is_full_precision(operands) ? stored_bytes(operands) : 4; }

}  // namespace lacuna
