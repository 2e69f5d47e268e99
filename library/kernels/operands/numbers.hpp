// An element as it is stored, and as the vector units multiply it.
#pragma once

#include "arch/vector_unit.hpp"

namespace lacuna {

template <Operands Kind, bool = is_full_precision(Kind)>
struct Numbers {
  using Code = arch::FullPrecision<Kind>;
  using Accumulator = Code;

  LACUNA_DEVICE static Accumulator value_of(Code code, const View& view) { return conjugated_if(view.conjugate, code); }
};

template <Operands Kind>
struct Numbers<Kind, false> {
  using Code = std::conditional_t<b_bytes(Kind) == 2, uint16_t, uint8_t>;
  using Accumulator = std::conditional_t<Kind == Operands::i8, int32_t, float>;

  LACUNA_DEVICE static Accumulator value_of(Code code, [[maybe_unused]] const View& view) {
    if constexpr (Kind == Operands::f16) return arch::from_f16(code);
    if constexpr (Kind == Operands::bf16) return decode_bf16(code);
    if constexpr (Kind == Operands::i8) return static_cast<int8_t>(code);
    if constexpr (Kind == Operands::widened) return decode(code, minifloat_of(view.type));
  }
};

}  // namespace lacuna
