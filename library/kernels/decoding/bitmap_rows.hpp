// Where the values of a lane's row of a bitmap lie, and whether they can be trusted.
#pragma once

#include "kernels/decoding/share.hpp"

namespace lacuna::decoding {

// The offsets say where a wave's range of K begins and ends, and the mask's bits are counted from there. Places count
// from the chunk in which the range begins.
template <class C>
class BitmapRow {
  static constexpr int value_bytes = WaveShape<C>::value_bits / 8;

 public:
  static constexpr int per_chunk = chunk_bytes / value_bytes;

  BitmapRow() = default;

  LACUNA_DEVICE BitmapRow(const Compact& a, const Inputs& inputs, const Share<C>& share, int row) {
    const int64_t first_segment = int64_t{row < inputs.m ? row : 0} * a.segments;
    const auto offset_at = [&](int k) -> uint64_t {
      return a.offsets.stored(share.item, first_segment + ceil_div<unsigned>(k, segment_cols));
    };
    const uint64_t end = offset_at(share.end_k);
    const uint64_t start = offset_at(share.first_k < share.end_k ? share.first_k : share.end_k);
    const bool is_within = start <= end && end <= static_cast<uint64_t>(a.entries) && end - start <= unsigned{1} << 30;
    const int64_t first = is_within ? static_cast<int64_t>(start) & -per_chunk : 0;
    first_ = opaque(inputs.values.data + first * value_bytes);
    next_ = static_cast<int>(start % per_chunk);
    end_ = is_within ? static_cast<int>(end - first) : -1;
    const int64_t in_whole_chunks = (a.entries & -per_chunk) - first;
    end_of_chunks_ = in_whole_chunks < end_ ? static_cast<int>(in_whole_chunks) : end_;
  }

  // Moves past a slice with so many values, and returns the place of its first.
  LACUNA_DEVICE int pass(int values) {
    next_ += values;
    return next_ - values;
  }

  [[nodiscard]] LACUNA_DEVICE const std::byte* at(int place) const { return arch::nth(first_, place, value_bytes); }
  // Each chunk that begins before this place lies within the array.
  [[nodiscard]] LACUNA_DEVICE int end_of_chunks() const { return end_of_chunks_; }
  [[nodiscard]] LACUNA_DEVICE int end() const { return end_; }
  // Once all slices have passed.
  [[nodiscard]] LACUNA_DEVICE bool is_sound() const { return next_ == end_; }

 private:
  const std::byte* first_;
  int next_;
  int end_;
  int end_of_chunks_;
};

}  // namespace lacuna::decoding
