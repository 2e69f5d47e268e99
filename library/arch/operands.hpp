// The pairs of input types that GPU kernels are compiled for.
#pragma once

#include "arch/chips.hpp"
#include "common/problem.hpp"

namespace lacuna {

enum class Operands : uint8_t {
  f16,
  bf16,
  i8,
  e4m3,
  e5m2,
  e4m3_e5m2,
  e5m2_e4m3,
  widened,
  f32,
  f64,
  c32,
  c64,
  i4_f16,
  i4_bf16,
  i8_f16,
  i8_bf16,
  e4m3_f16,
  e4m3_bf16,
  f32_f16,
  f32_bf16,
  any
};

// An FP8 type stands for the chip's own encoding of it, but the widened pair takes FP8 in any encoding.
struct OperandTypes {
  Operands kind;
  const char* name;
  lacuna_type a;
  lacuna_type b = a;
  lacuna_type multiplied = b;
  lacuna_codes codes = LACUNA_CODES_NONE;  // that A stores in the place of its type
};

inline constexpr OperandTypes operand_types[] = {
    {Operands::f16, "f16", LACUNA_F16},
    {Operands::bf16, "bf16", LACUNA_BF16},
    {Operands::i8, "i8", LACUNA_I8},
    {Operands::e4m3, "e4m3", LACUNA_F8_E4M3},
    {Operands::e5m2, "e5m2", LACUNA_F8_E5M2},
    {Operands::e4m3_e5m2, "e4m3xe5m2", LACUNA_F8_E4M3, LACUNA_F8_E5M2},
    {Operands::e5m2_e4m3, "e5m2xe4m3", LACUNA_F8_E5M2, LACUNA_F8_E4M3},
    {Operands::widened, "widened", LACUNA_F8_E4M3, LACUNA_F8_E4M3, LACUNA_BF16},
    {Operands::f32, "f32", LACUNA_F32},
    {Operands::f64, "f64", LACUNA_F64},
    {Operands::c32, "c32", LACUNA_COMPLEX_F32},
    {Operands::c64, "c64", LACUNA_COMPLEX_F64},
    {.kind = Operands::i4_f16, .name = "i4xf16", .a = LACUNA_F16, .codes = LACUNA_CODES_I4},
    {.kind = Operands::i4_bf16, .name = "i4xbf16", .a = LACUNA_BF16, .codes = LACUNA_CODES_I4},
    {.kind = Operands::i8_f16, .name = "i8xf16", .a = LACUNA_F16, .codes = LACUNA_CODES_I8},
    {.kind = Operands::i8_bf16, .name = "i8xbf16", .a = LACUNA_BF16, .codes = LACUNA_CODES_I8},
    {.kind = Operands::e4m3_f16, .name = "e4m3xf16", .a = LACUNA_F16, .codes = LACUNA_CODES_E4M3},
    {.kind = Operands::e4m3_bf16, .name = "e4m3xbf16", .a = LACUNA_BF16, .codes = LACUNA_CODES_E4M3},
    {Operands::f32_f16, "f32xf16", LACUNA_F32, LACUNA_F16},
    {Operands::f32_bf16, "f32xbf16", LACUNA_F32, LACUNA_BF16},
    {Operands::any, "any", LACUNA_F32},  // of a kernel that learns its types at run time
};

constexpr const OperandTypes& types_of(Operands kind) { return row_with(operand_types, &OperandTypes::kind, kind); }

constexpr int a_bits(Operands kind) { return code_bits(types_of(kind).codes, types_of(kind).a); }
constexpr int b_bytes(Operands kind) { return size_of(types_of(kind).b); }
constexpr int multiplied_bytes(Operands kind) { return size_of(types_of(kind).multiplied); }
constexpr bool is_native_fp8(Operands kind) { return is_fp8(types_of(kind).multiplied); }
// These accumulate in their own type, and are large enough to be fetched one by one.
constexpr bool is_full_precision(Operands kind) { return multiplied_bytes(kind) >= 4; }
constexpr int accumulator_bytes(Operands kind) { return is_full_precision(kind) ? multiplied_bytes(kind) : 4; }

// The encoding of that type which the chip multiplies.
constexpr lacuna_type native_type(lacuna_type type, Chip chip) {
  if (!is_fp8(type) || facts_of(chip).fp8 != Fp8::fnuz) return type;
  return type == LACUNA_F8_E4M3 ? LACUNA_F8_E4M3_FNUZ : LACUNA_F8_E5M2_FNUZ;
}

}  // namespace lacuna
