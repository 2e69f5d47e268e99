#pragma once

#include "kernels/operands/tiled_product.hpp"

namespace lacuna {

// Walks along K through one tile's rows of a 2:4 or dense A and its columns of B.
template <class C>
class Cursor {
 public:
  LACUNA_DEVICE Cursor(const StagedInputs& arguments, const Work& work) {
    const int64_t row = int64_t{work.tile_row} * C::m;
    const int64_t col = int64_t{work.tile_col} * C::n;
    const int64_t k = int64_t{work.first_unit} * C::k;
    values_ = C::a_along_k ? arguments.values.at(work.item, row, C::is_2_4 ? k / 2 : k)
                           : arguments.values.at(work.item, k, row);
    if constexpr (C::is_2_4) positions_ = arguments.positions.at(work.item, row, k / 8);
    b_ = C::b_along_k ? arguments.b.at(work.item, col, k) : arguments.b.at(work.item, k, col);
    rows_ = at_most(arguments.m - row, C::m);
    cols_ = at_most(arguments.n - col, C::n);
    k_left_ = arguments.k - k;
  }

  LACUNA_DEVICE void advance(const StagedArguments& arguments) {
    if constexpr (C::is_2_4) {
      values_ += C::k / 2 * C::a_element;
      positions_ += C::k / 8;
    } else {
      values_ += C::k * (C::a_along_k ? arguments.values.element_stride : arguments.values.line_stride);
    }
    b_ += C::k * (C::b_along_k ? arguments.b.element_stride : arguments.b.line_stride);
    k_left_ -= C::k;
  }

  // From here on the windows are empty.
  LACUNA_DEVICE void finish() { k_left_ = 0; }

  static constexpr bool has_whole_tiles = true;
  LACUNA_DEVICE static bool finds_bad_index(const StagedArguments& /*arguments*/, uint32_t /*work*/) { return false; }

  // How many of the next tiles exist in full.
  [[nodiscard]] LACUNA_DEVICE int whole_tiles(int tiles) const {
    return rows_ == C::m && cols_ == C::n ? at_most(k_left_ / C::k, tiles) : 0;
  }

  // Whether a line of this tile may end inside a chunk.
  [[nodiscard]] LACUNA_DEVICE bool is_ragged() const {
    return depth() < C::k || (!C::a_along_k && rows_ * C::a_element % chunk_bytes != 0) ||
           (!C::b_along_k && cols_ * C::b_element % chunk_bytes != 0);
  }

  [[nodiscard]] LACUNA_DEVICE Window values() const {
    if constexpr (C::is_2_4) return {values_, rows_, (depth() + 3) / 4 * 2};
    return C::a_along_k ? Window{values_, rows_, depth()} : Window{values_, depth(), rows_};
  }
  [[nodiscard]] LACUNA_DEVICE Window positions() const { return {positions_, rows_, (depth() + 7) / 8}; }
  [[nodiscard]] LACUNA_DEVICE Window b() const {
    return C::b_along_k ? Window{b_, cols_, depth()} : Window{b_, depth(), cols_};
  }

 private:
  [[nodiscard]] LACUNA_DEVICE int depth() const { return at_most(k_left_, C::k); }

  const std::byte* values_;
  const std::byte* positions_ = nullptr;
  const std::byte* b_;
  int rows_;
  int cols_;
  int64_t k_left_;
};

}  // namespace lacuna
