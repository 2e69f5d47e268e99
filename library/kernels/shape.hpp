// All that the choice of a product's kernel depends on.
#pragma once

#include "formats/census.hpp"
#include "formats/matrix.hpp"

namespace lacuna {

// The most rows of A, or columns of B, that any tile has.
inline constexpr int tallest_tile = 256;

struct Shape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batch = 0;
  int64_t workspace_bytes = 0;
  lacuna_type a_type = LACUNA_F16;
  lacuna_type b_type = LACUNA_F16;
  lacuna_type d_type = LACUNA_F16;
  bool b_along_k = true;  // B's stride along K is the smaller
  // Contiguous lines that all start on 16 bytes.
  bool values_aligned = true;
  bool positions_aligned = true;
  bool b_aligned = true;
  bool d_aligned = true;         // and that end on them too
  bool has_short_strips = true;  // what a tile reads of each input, over all of K, spans less than 2^31 bytes
  // Lines that are a multiple of 128 bytes apart.
  bool b_on_cache_lines = true;
  bool d_on_cache_lines = true;
  // The epilogue can run in registers. It is plain and into int32, or into 16 bits with no more than factors and a bias
  // by row, and ReLU or GELU.
  bool register_epilogue = true;
  bool register_epilogue_if_swapped = true;  // the same of the transposed product
  bool smooth_activation = false;            // one that takes an exponential

  lacuna_route route = LACUNA_ROUTE_2_4;  // the format of A
  bool a_along_k = true;                  // only a dense A may be otherwise
  int64_t terms = 0;                      // of CSR, blocked-ELL and a bitmap: the values that one item stores
  int64_t heaviest_band = 0;              // of CSR; 0 if it is not known
  int64_t block_size = 0;                 // of a blocked-ELL matrix that has values
  lacuna_codes codes = LACUNA_CODES_NONE;
  int scale_bytes = 0;
  int group_bits = whole_row_bits;
  ParcelCounts parcels = {};  // of CSR, if optimising has dealt it out
  // B and D have aligned rows of one type, and the epilogue has no more than alpha.
  bool is_bare = false;

  Operation operation = Operation::multiply;
  lacuna_reduce reduce = LACUNA_REDUCE_SUM;
  bool has_winners = false;
  // Of SDDMM's first factor.
  bool left_along_k = true;
  bool left_aligned = true;

  [[nodiscard]] bool is_compact() const { return route == LACUNA_ROUTE_BITMAP || codes != LACUNA_CODES_NONE; }
  [[nodiscard]] bool aligned() const { return values_aligned && positions_aligned && b_aligned; }
  bool operator==(const Shape&) const = default;
};

Shape shape_of(const AnyProduct& product, int64_t workspace_bytes);
// Of a matrix that is packed so, with a row-major B of n columns.
Shape shape_of(const Matrix& matrix, const Packing& packing, int64_t n, int64_t workspace_bytes);
// Of the transposed product, where A and B change places.
Shape swapped(Shape shape);

}  // namespace lacuna
