// A checked matrix in any layout that a conversion reads.
#pragma once

#include <cstdint>
#include <variant>

#include "formats/formats.hpp"
#include "formats/job.hpp"

namespace lacuna {

struct Coo {
  Indices rows;
  Indices cols;
  View values;
  int64_t entries = 0;
};

struct Csc {
  Csr transposed;
};

// A whole block's values, which lie together.
struct BlockShape {
  int64_t height = 1;
  int64_t width = 1;
  bool col_major = false;
};

struct Bsr {
  Csr blocks;
  BlockShape shape;
};

struct SlotMajorEll {
  Indices indices;
  View values;
  BlockShape shape;
  int64_t width = 0;
};

// CSR, CSC and BSR alike are offsets of so many lines, and indices below an extent.
struct CompressedLines {
  Csr arrays;
  int64_t lines;
  int64_t extent;
};

inline CompressedLines lines_of(const Csr& csr, const Dimensions& extents) { return {csr, extents.rows, extents.cols}; }

inline CompressedLines lines_of(const Csc& csc, const Dimensions& extents) {
  return {csc.transposed, extents.cols, extents.rows};
}

inline CompressedLines lines_of(const Bsr& bsr, const Dimensions& extents) {
  return {bsr.blocks, ceil_div(extents.rows, bsr.shape.height), ceil_div(extents.cols, bsr.shape.width)};
}

struct Matrix {
  Dimensions extents;
  lacuna_type type = LACUNA_F32;
  std::variant<View, Structured, Csr, BlockedEll, Compact, Coo, Csc, Bsr, SlotMajorEll> arrays;
};

// The matrix is in none of the imported layouts.
inline Arrays arrays_of(const Matrix& matrix) {
  if (const auto* pruned = std::get_if<Structured>(&matrix.arrays)) return *pruned;
  if (const auto* csr = std::get_if<Csr>(&matrix.arrays)) return *csr;
  if (const auto* ell = std::get_if<BlockedEll>(&matrix.arrays)) return *ell;
  if (const auto* compact = std::get_if<Compact>(&matrix.arrays)) return *compact;
  return std::get<View>(matrix.arrays);
}

// The matrix is 2:4 or a bitmap.
inline Compact compact_of(const Matrix& matrix) {
  const auto* plain = std::get_if<Structured>(&matrix.arrays);
  return plain != nullptr ? compact_of(*plain, matrix.extents.cols) : std::get<Compact>(matrix.arrays);
}

// Of the array of values or codes, as a dense matrix.
inline Dimensions extents_of_values(const Compact& a, const Dimensions& extents) {
  if (a.is_bitmap) return {1, a.entries, 1};
  return {extents.rows, values_per_row(extents.cols) / (a.codes == LACUNA_CODES_I4 ? 2 : 1), extents.batch};
}

// The kernels that read a matrix as it is.
inline lacuna_route route_of(const Matrix& matrix) { return route_of(arrays_of(matrix)); }

inline int64_t block_size_or(const Matrix& matrix, int64_t otherwise) {
  const auto* ell = std::get_if<BlockedEll>(&matrix.arrays);
  return ell != nullptr ? ell->block_size : otherwise;
}

}  // namespace lacuna
