// The inner loops of the dense product, each of which keeps a tile of sums in registers. They multiply real numbers
// only. A complex line counts as two, its real and its imaginary parts, so a complex sum is held as four real ones.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstring>

#include "host/lanes.hpp"

namespace lacuna::host {

template <class T>
using RealOf = decltype(std::real(T()));

template <class T>
inline constexpr int parts_of = is_real<T> ? 1 : 2;

// In vectors. AVX-512 has 32 registers, and the others 16.
template <class Isa>
inline constexpr int widest_tile = Isa::vector_bytes == 64 ? 4 : 2;

inline constexpr int dot_rows = 4;

template <class T>
struct Strided {
  const T* data;
  int64_t row_stride;
  int64_t col_stride;
};

template <class T>
T sum_at(const RealOf<T>* sums, int pitch, int row, int col) {
  const RealOf<T>* first = sums + (row * pitch + col) * parts_of<T>;
  if constexpr (is_real<T>) {
    return *first;
  } else {
    return {first[0] - first[pitch + 1], first[1] + first[pitch]};
  }
}

// Rows counts real lines of the left factor, and Width vectors of the panel.
template <class L, int Rows, int Width, class T>
LACUNA_INLINED inline void add_outer_tile(const Strided<T> left, const Strided<T> panel, int depth, RealOf<T>* sums,
                                          int64_t pitch) {
  using Vector = typename L::Vector;
  constexpr int parts = parts_of<T>;
  const auto* a = reinterpret_cast<const RealOf<T>*>(left.data);
  const T* b = panel.data;
  Vector sum[Rows * Width] = {};
#pragma GCC unroll 2
  for (int k = 0; k < depth; ++k, a += left.col_stride * parts, b += panel.row_stride) {
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Width; ++i) {
      const int row = i / Width;
      Vector across;
      std::memcpy(&across, b + i % Width * L::count / parts, sizeof across);
      L::multiply_add(sum[i], a[row / parts * left.row_stride * parts + row % parts], across);
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < Rows * Width; ++i) reinterpret_cast<Vector*>(sums + i / Width * pitch)[i % Width] += sum[i];
}

// Adds rows of the left factor times vectors of the panel to the sums.
template <class Isa, int Width = widest_tile<Isa>, class T>
void add_outer_products(const Strided<T>& left, int rows, Strided<T> panel, int vectors, int depth, RealOf<T>* sums,
                        int pitch) {
  using L = Lanes<Isa, RealOf<T>>;
  constexpr int parts = parts_of<T>;
  if (vectors >= Width) {
    int row = 0;
    const auto add_tiles = [&]<int Rows>() {
      for (; row + Rows / parts <= rows; row += Rows / parts) {
        const Strided<T> band{left.data + row * left.row_stride, left.row_stride, left.col_stride};
        Isa::run([&]() LACUNA_INLINED {
          add_outer_tile<L, Rows, Width>(band, panel, depth, sums + row * parts * pitch, pitch);
        });
      }
    };
    add_tiles.template operator()<Width == widest_tile<Isa> ? 6 : 8>();
    add_tiles.template operator()<4>();
    add_tiles.template operator()<2>();
    if constexpr (is_real<T>) add_tiles.template operator()<1>();
    vectors -= Width;
    panel.data += Width * L::count / parts;
    sums += Width * L::count;
  }
  if constexpr (Width > 1) {
    if (vectors > 0) add_outer_products<Isa, Width / 2>(left, rows, panel, vectors, depth, sums, pitch);
  }
}

template <class T, int Bytes>
LACUNA_INLINED inline T sum_of_lanes(const cpu::Vector<T, Bytes>& vector) {
  if constexpr (Bytes == 2 * sizeof(T)) {
    return vector[0] + vector[1];
  } else {
    cpu::Vector<T, Bytes / 2> halves[2];
    std::memcpy(halves, &vector, Bytes);
    halves[0] += halves[1];
    return sum_of_lanes<T, Bytes / 2>(halves[0]);
  }
}

// A band of fewer than dot_rows repeats its last row, and drops those sums.
template <class L, int Cols, class T>
LACUNA_INLINED inline void add_dot_tile(const Strided<T> band, int rows, const Strided<T> few, int64_t depth, T* sums,
                                        int pitch) {
  using Vector = typename L::Vector;
  Vector sum[dot_rows * Cols] = {};
  for (int64_t k = 0; k < depth; k += L::count) {
#pragma GCC unroll 16
    for (int i = 0; i < dot_rows * Cols; ++i) {
      Vector a;
      std::memcpy(&a, band.data + std::min(i / Cols, rows - 1) * band.row_stride + k, sizeof a);
      L::multiply_add(sum[i], a, *reinterpret_cast<const Vector*>(few.data + i % Cols * few.row_stride + k));
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < dot_rows * Cols; ++i) {
    const Vector whole = sum[i];
    if (i / Cols < rows) sums[i / Cols * pitch + i % Cols] += sum_of_lanes<T, sizeof(Vector)>(whole);
  }
}

// Adds each row of the band times each of a few aligned lines to the sums. The depth is a whole number of vectors.
template <class Isa, int Cols = widest_tile<Isa>, class T>
void add_dot_products(const Strided<T>& band, int rows, Strided<T> few, int cols, int depth, T* sums, int pitch) {
  for (; cols >= Cols; cols -= Cols, few.data += Cols * few.row_stride, sums += Cols) {
    Isa::run([&]() LACUNA_INLINED { add_dot_tile<Lanes<Isa, T>, Cols>(band, rows, few, depth, sums, pitch); });
  }
  if constexpr (Cols > 1) add_dot_products<Isa, Cols / 2>(band, rows, few, cols, depth, sums, pitch);
}

}  // namespace lacuna::host
