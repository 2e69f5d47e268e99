// Where the values of a lane's row of a bitmap lie, and whether they can be trusted.
#pragma once

#include "kernels/decoding/share.hpp"

namespace lacuna::decoding {

// The offsets say where a wave's range of K begins and ends, and the mask's bits are counted from there. Places count
// from the last multiple of so many bytes before the range.
template <class C, int Alignment = chunk_bytes>
class BitmapRow {
  static constexpr int value_bytes = WaveShape<C>::value_bits / 8;
  static constexpr int aligned_values = Alignment / value_bytes;

 public:
  static constexpr int per_chunk = chunk_bytes / value_bytes;

  BitmapRow() = default;

  LACUNA_DEVICE BitmapRow(const Compact& a, const Inputs& inputs, const Share<C>& share, int row) {
    const int64_t first_segment = int64_t{row < share.end_row ? row : 0} * a.segments;
    const auto offset_at = [&](int k) -> uint64_t {
      return a.offsets.stored(share.item, first_segment + ceil_div<unsigned>(k, segment_cols));
    };
    const uint64_t end = offset_at(share.end_k);
    const uint64_t start = offset_at(share.first_k < share.end_k && row < share.end_row ? share.first_k : share.end_k);
    const bool is_within = start <= end && end <= static_cast<uint64_t>(a.entries) && end - start <= unsigned{1} << 29;
    const int64_t first = is_within ? static_cast<int64_t>(start) & -aligned_values : 0;
    first_ = opaque(inputs.values.data + first * value_bytes);
    next_ = static_cast<int>(start % aligned_values);
    end_ = is_within ? static_cast<int>(end - first) : -1;
    const int64_t in_whole_chunks = (a.entries & -per_chunk) - first;
    end_of_chunks_ = in_whole_chunks < end_ ? static_cast<int>(in_whole_chunks) : end_;
  }

  // Moves past a slice with so many values, and returns the place of its first.
  LACUNA_DEVICE int pass(int values) {
    next_ += values;
    return next_ - values;
  }

  [[nodiscard]] LACUNA_DEVICE int next() const { return next_; }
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

// Adds NaN to the sums of each row whose mask and offsets disagree, by one more multiplication.
template <class C, class IsSound>
LACUNA_DEVICE void spoil_bad_rows(IsSound is_sound, const Arguments& parameter, const Share<C>& share,
                                  typename WaveShape<C>::Sums& sums) {
  using Shape = WaveShape<C>;
  using Spanning = typename Shape::Spanning;
  Words<8> poison[Shape::down][Spanning::rows] = {};
  bool has_bad_row = false;
  LACUNA_UNROLL
  for (int line = 0; line < Shape::lines; ++line) {
    const int row = share.row + line * Shape::line_distance;
    if (is_sound(line) || row >= share.end_row) continue;
    report_bad_row(arch::cold_arguments(parameter).bad_row, share.item, row);
    poison[line / Spanning::rows][line % Spanning::rows].word[0] = 0x7fff;
    has_bad_row = true;
  }
  if (!arch::any_lane(has_bad_row)) return;
  LACUNA_UNROLL
  for (int i = 0; i < Shape::down; ++i) {
    const auto a = Spanning::a_operand(poison[i], {}, 0, 0, share.lane);
    LACUNA_UNROLL
    for (int j = 0; j < Shape::across; ++j) Spanning::multiply(0, 0, a, {}, sums[i][j]);
  }
}

}  // namespace lacuna::decoding
