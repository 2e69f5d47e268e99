// The mask and the offsets of a bitmap in a file.
#pragma once

#include <span>
#include <vector>

#include "io/integers.hpp"

namespace lacuna::io {

inline constexpr int64_t segment_bytes = LACUNA_BITMAP_SEGMENT / 8;

int64_t count_bits(std::span<const std::byte> bytes);

// Refuses a mask, offsets or values of the wrong shape. It reads no data.
void check_bitmap(const Tensor& tensor);

// A shard as a bitmap of its own, but for its values.
struct BitmapPattern {
  Bytes mask;
  std::vector<int64_t> offsets{0};
  std::vector<Range> runs;  // of the tensor's values, which in this order are the shard's
};

// It checks the shard's rows in their whole width.
BitmapPattern read_bitmap(const Tensor& tensor, const Shard& shard);

}  // namespace lacuna::io
