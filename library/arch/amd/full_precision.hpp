// CDNA's traits for f32, f64 and the complex types. Their instructions make 16 x 16 sums from four of K.
#pragma once

#include "arch/amd/cores.hpp"
#include "arch/vector_unit.hpp"

namespace lacuna::arch {

template <class Real>
struct Places16x16x4 {
  static constexpr int lanes = 64;
  static constexpr int rows = 16;
  static constexpr int cols = 16;
  static constexpr int parts = 4;
  static constexpr int per_lane = 4;

  LACUNA_DEVICE static int part_of(unsigned lane) { return lane / 16; }
  LACUNA_DEVICE static int a_line_of(unsigned lane) { return lane % 16; }
  LACUNA_DEVICE static int row_of(unsigned lane, int i) {
    return sizeof(Real) == 4 ? lane / 16 * per_lane + i : i * parts + lane / 16;
  }
  LACUNA_DEVICE static int col_of(unsigned lane, int /*i*/) { return lane % 16; }
};

template <Operands Kind, class Real = std::conditional_t<Kind == Operands::f32 || Kind == Operands::c32, float, double>>
struct FullPrecisionCores : ChunkLanes<Kind, Places16x16x4<Real>> {
  struct ComplexAccumulators {
    Vector<Real, 4> real;
    Vector<Real, 4> imag;

    LACUNA_DEVICE Complex<Real> operator[](int i) const { return {real[i], imag[i]}; }
  };
  using Accumulators = std::conditional_t<is_complex(types_of(Kind).b), ComplexAccumulators, Vector<Real, 4>>;

  template <class A>
  LACUNA_DEVICE static void multiply(int call, const A& a, const A& b, Accumulators& acc) {
    const auto x = a.element[call];
    const auto y = b.element[call];
    if constexpr (is_complex(types_of(Kind).b)) {
      add(x.real, y.real, acc.real);
      add(x.real, y.imag, acc.imag);
      add(-x.imag, y.imag, acc.real);
      add(x.imag, y.real, acc.imag);
    } else {
      add(x, y, acc);
    }
  }

 private:
  LACUNA_DEVICE static void add(Real a, Real b, Vector<Real, 4>& acc) {
    if constexpr (sizeof(Real) == 4) {
      acc = __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, acc, 0, 0, 0);
    } else {
      acc = __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, acc, 0, 0, 0);
    }
  }
};

}  // namespace lacuna::arch
