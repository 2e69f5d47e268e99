// Moves blocks between the caller's views and row-major buffers in the type that the host computes in.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "common/layout.hpp"
#include "formats/formats.hpp"

namespace lacuna::host {

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T>;

// Calls visit with a value of the type that sums products of this one. Sums of int8 are exact in double.
template <class Visit>
void with_accumulator_type(lacuna_type type, const Visit& visit) {
  if (type == LACUNA_COMPLEX_F32) return visit(std::complex<float>());
  if (type == LACUNA_COMPLEX_F64) return visit(std::complex<double>());
  if (type == LACUNA_F64 || type == LACUNA_I8) return visit(0.0);
  return visit(0.0F);
}

struct Block {
  int64_t item;
  int64_t row;
  int64_t col;
  int rows;
  int cols;
};

// A product's D, cut into blocks.
struct Tiling {
  int64_t m;
  int64_t n;
  int64_t batch;
  int rows;
  int cols;

  [[nodiscard]] int64_t down() const { return ceil_div<int64_t>(m, rows); }
  [[nodiscard]] int64_t across() const { return ceil_div<int64_t>(n, cols); }
  [[nodiscard]] int64_t count() const { return batch * down() * across(); }
  [[nodiscard]] Block block(int64_t index) const;
};

// Whether the inner loops can use a view's own rows.
template <class T>
bool has_plain_rows(const View& view, int64_t cols) {
  return size_of(view.type) == sizeof(T) && !view.conjugate && (view.col_stride == 1 || cols == 1);
}

template <class Stored>
Stored* first_of(const View& view, const Block& block) {
  return reinterpret_cast<Stored*>(view.data) + view.index(block.item, block.row, block.col);
}

template <class T>
void load_block(const View& view, const Block& block, T* to, int pitch);

// Rounds to nearest; integers and FP8 saturate.
template <class T>
void store_block(const View& view, const Block& block, const T* from, int pitch);

inline const uint8_t* row_of_positions(const Structured& a, int64_t item, int64_t row) {
  return a.positions + item * a.positions_batch_stride + row * a.positions_row_stride;
}

}  // namespace lacuna::host
