// The vectors that an instruction set multiplies numbers of one type in.
#pragma once

#include "host/blocks.hpp"
#include "host/cpu.hpp"

namespace lacuna::host {

template <class T>
struct OneLane {
  using Vector = T;
  static constexpr int count = 1;

  LACUNA_INLINED static void multiply_add(T& sum, T a, T b) {
    if constexpr (is_real<T>) {
      sum += a * b;
    } else {
      sum += T(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
    }
  }
};

// Complex numbers go one at a time.
template <class Isa, class T>
struct Lanes : OneLane<T> {};

template <class Isa, class T>
  requires is_real<T>
struct Lanes<Isa, T> : Isa {
  using Vector = cpu::Vector<T, Isa::vector_bytes>;
  static constexpr int count = Isa::vector_bytes / sizeof(T);
};

}  // namespace lacuna::host
