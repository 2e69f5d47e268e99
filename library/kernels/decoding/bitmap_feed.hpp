// A lane's spans of a bitmap, from memory to the weights of a run. kernel.hpp says what a feed is asked.
//
// The values cannot be loaded before the mask has said where they are, so the masks run a whole ring of stages ahead.
#pragma once

#include "kernels/decoding/bitmap_rows.hpp"
#include "kernels/decoding/scales.hpp"
#include "kernels/decoding/span_values.hpp"

namespace lacuna::decoding {

template <class C, bool InPairs>
class BitmapFeed {
  using Shape = WaveShape<C>;
  using Spanning = typename Shape::Spanning;
  using Mask = Words<Shape::span / 32>;
  static constexpr int per_chunk = BitmapRow<C>::per_chunk;

  struct Span {
    Mask mask;
    int place;  // of its first value
    SpanScales scales;
  };

 public:
  struct Stage {
    Span spans[Shape::lines];
    Chunk values[Shape::lines][bitmap_chunks];
    Mask later_masks[Shape::lines];
  };

  struct Slice {
    Span spans[Shape::lines];
    typename Spanning::Positions positions[Shape::down] = {};  // a dense instruction has none
  };

  LACUNA_DEVICE BitmapFeed(const Inputs& inputs, const Arguments& parameter, const Share<C>& share, std::byte* memory)
      : scales_(inputs.groups, share),
        values_(share, memory),
        masks_(opaque(inputs.pattern.at(share.item, share.row, static_cast<uint32_t>(share.lane_k()) / 8))),
        masks_stride_(inputs.pattern.stride),
        masks_k_(share.lane_k()),
        end_k_(share.end_k),
        rows_left_(share.end_row - share.row),
        lane_(share.lane) {
    LACUNA_UNROLL
    for (int line = 0; line < Shape::lines; ++line) {
      rows_[line] = {parameter.a, inputs, share, share.row + line * Shape::line_distance};
    }
  }

  LACUNA_DEVICE void look_ahead(Stage& stage) {
    LACUNA_UNROLL
    for (int line = 0; line < Shape::lines; ++line) {
      stage.later_masks[line] = arch::load_or_zero<sizeof(Mask)>(masks_ + line * Shape::line_distance * masks_stride_,
                                                                 exists(line, masks_k_));
    }
    masks_ = opaque(masks_ + Shape::slice_k / 8);
    masks_k_ += Shape::slice_k;
  }

  LACUNA_DEVICE void fetch(Stage& stage) {
    const int k = masks_k_ - C::stages * Shape::slice_k;
    LACUNA_UNROLL
    for (int line = 0; line < Shape::lines; ++line) {
      Span& span = stage.spans[line];
      span.mask = stage.later_masks[line];
      move_aside(span.mask.word);
      const int count = stored_before(span.mask, Shape::span);
      span.place = place_among_parts(rows_[line], count);
      span.scales = scales_.load(line, k, exists(line, k));
      const int first = span.place & -per_chunk;
      const int end =
          span.place + count < rows_[line].end_of_chunks() ? span.place + count : rows_[line].end_of_chunks();
      const std::byte* chunks = rows_[line].at(first);
      LACUNA_UNROLL
      for (int i = 0; i < bitmap_chunks; ++i) {
        stage.values[line][i] = arch::load_or_zero<chunk_bytes>(chunks + i * chunk_bytes, i * per_chunk < end - first);
      }
    }
    look_ahead(stage);
  }

  // Once the values are in shared memory, their registers are free for the next loads.
  LACUNA_DEVICE Slice open(Stage& stage) {
    Slice slice;
    LACUNA_UNROLL
    for (int line = 0; line < Shape::lines; ++line) {
      Span& span = slice.spans[line] = stage.spans[line];
      if constexpr (Shape::codes != LACUNA_CODES_NONE) move_aside(span.scales.scale);
      if constexpr (Shape::codes == LACUNA_CODES_I8) move_aside(span.scales.zero_point);
      LACUNA_UNROLL
      for (int i = 0; i < bitmap_chunks; ++i) values_.store(line, i, stage.values[line][i]);
      if (rows_[line].end_of_chunks() < rows_[line].end()) store_last_values(line, span);
      span.place &= per_chunk - 1;
    }
    arch::keep_order();
    fetch(stage);
    arch::keep_order();
    return slice;
  }

  [[nodiscard]] LACUNA_DEVICE Words<8> weights(const Slice& slice, int line, int run) const {
    const Span& span = slice.spans[line];
    const auto decoder = scales_.decoder(span.scales, run);
    Words<2> weights[4];
    LACUNA_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int col = run * arch::run_cols + 4 * i;
      const auto cell = values_.spread(line, span.place + stored_before(span.mask, col),
                                       span.mask.word[col / 32] >> col % 32 & 15, decoder.zero_code());
      if constexpr (Shape::codes == LACUNA_CODES_NONE) {
        weights[i] = {arch::permute_bytes(cell.word[0], cell.word[1], 0x05010400),
                      arch::permute_bytes(cell.word[0], cell.word[1], 0x07030602)};
      } else {
        weights[i] = decoder.of_bytes(cell.word[0]);
      }
    }
    return bits_as<Words<8>>(weights);
  }

  LACUNA_DEVICE static void close(Stage& /*stage*/) {}

  LACUNA_DEVICE void finish(const Arguments& parameter, const Share<C>& share, typename Shape::Sums& sums) const {
    spoil_bad_rows([&](int line) { return rows_[line].is_sound(); }, parameter, share, sums);
  }

 private:
  template <int Count>
  LACUNA_DEVICE static void move_aside(uint32_t (&words)[Count]) {
    LACUNA_UNROLL
    for (uint32_t& word : words) word = arch::moved(word);
  }

  [[nodiscard]] LACUNA_DEVICE bool exists(int line, int k) const {
    return (line * Shape::line_distance < rows_left_) & (k < end_k_);
  }

  LACUNA_DEVICE static int stored_before(const Mask& mask, int col) {
    int count = 0;
    LACUNA_UNROLL
    for (int first = 0; first < Shape::span; first += 32) {
      const uint32_t word = mask.word[first / 32];
      if (col > first) count += arch::count_bits(col >= first + 32 ? word : word & ((1U << (col - first)) - 1));
    }
    return count;
  }

  LACUNA_DEVICE int place_among_parts(BitmapRow<C>& row, int count) const {
    int before = 0;
    LACUNA_UNROLL
    for (int distance = Spanning::part_distance; distance < Spanning::parts * Spanning::part_distance; distance *= 2) {
      const int others = static_cast<int>(arch::of_lane(count, lane_ ^ distance));
      before += (lane_ & distance) != 0 ? others : 0;
      count += others;
    }
    return row.pass(count) + before;
  }

  // The array may end within a chunk, which no load of a whole chunk may touch.
  LACUNA_DEVICE void store_last_values(int line, const Span& span) const {
    const BitmapRow<C>& row = rows_[line];
    const int end = span.place + stored_before(span.mask, Shape::span);
    LACUNA_ROLLED
    for (int place = span.place > row.end_of_chunks() ? span.place : row.end_of_chunks();
         place < end && place < row.end(); ++place) {
      values_.store_value(line, place - (span.place & -per_chunk), row.at(place));
    }
  }

  Scales<C, InPairs> scales_;
  SpanValues<C> values_;
  BitmapRow<C> rows_[Shape::lines];
  const std::byte* masks_;
  int64_t masks_stride_;
  int masks_k_;
  int end_k_;
  int rows_left_;
  unsigned lane_;
};

}  // namespace lacuna::decoding
