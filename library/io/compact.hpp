// A shard of a bitmap or of a quantised tensor, as the arrays of lacuna_compact.
#pragma once

#include <span>

#include "io/bitmap.hpp"

namespace lacuna::io {

const Dtype& dtype_of_codes(lacuna_codes codes);
// The elements of the array of 2:4 values that hold so many columns.
int64_t stored_length(const Quantization& quantization, int64_t cols);
// In a row.
int64_t group_count(const Quantization& quantization, int64_t cols);
// The first of these real elements that is a NaN, or larger in magnitude than the limit; or else their number.
int64_t first_beyond(const Dtype& dtype, std::span<const std::byte> elements, double limit);

// Those that the tensor lacks are empty.
struct CompactBytes {
  Bytes values;
  Bytes pattern;
  Bytes offsets;
  Bytes scales;
  Bytes zero_points;
};

class CompactShard {
 public:
  // It reads a bitmap's pattern, to count the entries.
  CompactShard(const Tensor& tensor, const Shard& shard);

  // Without pointers, and with scales that stay exact.
  [[nodiscard]] lacuna_compact describe(const Dtype& dtype) const;
  // In the types of these arrays, and checked.
  [[nodiscard]] CompactBytes read(const lacuna_compact& arrays) &&;

 private:
  [[nodiscard]] Bytes read_entries(const Dtype& dtype) const;
  [[nodiscard]] Bytes read_groups(const Array& array) const;
  void check_scales(const Bytes& scales, lacuna_type type) const;

  const Tensor& tensor_;
  Shard shard_;
  BitmapPattern bitmap_;
};

}  // namespace lacuna::io
