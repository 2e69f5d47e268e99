// A lane's spans of a 2:4 matrix, from memory to the weights of a run. kernel.hpp says what a feed is asked.
#pragma once

#include "kernels/decoding/scales.hpp"

namespace lacuna::decoding {

template <class C, bool InPairs>
class StructuredFeed {
  using Shape = WaveShape<C>;
  using Spanning = typename Shape::Spanning;
  static constexpr int chunks = Shape::value_bits / 4;  // of a span

  // In a row, up to this column.
  LACUNA_DEVICE static uint32_t value_bytes(uint32_t k) { return k / 8 * (Shape::value_bits / 2); }

 public:
  struct Stage {
    Chunk values[Shape::lines][chunks];
    Words<2> positions[Shape::down][Spanning::rows];
    SpanScales scales[Shape::lines];
  };

  struct Slice {
    const Stage& stage;
    typename Spanning::Positions positions[Shape::down];
  };

  LACUNA_DEVICE StructuredFeed(const Inputs& inputs, const Arguments& /*parameter*/, const Share<C>& share,
                               std::byte* /*memory*/)
      : scales_(inputs.groups, share),
        values_(opaque(inputs.values.at(share.item, share.row, value_bytes(share.lane_k())))),
        positions_(opaque(inputs.pattern.at(share.item, share.row, static_cast<uint32_t>(share.lane_k()) / 8))),
        values_stride_(inputs.values.stride),
        positions_stride_(inputs.pattern.stride),
        k_(share.lane_k()),
        end_k_(share.end_k),
        rows_left_(arch::kept(share.end_row - share.row)),
        lane_(share.lane) {}

  LACUNA_DEVICE static void look_ahead(Stage& /*stage*/) {}

  LACUNA_DEVICE void fetch(Stage& stage) {
    LACUNA_UNROLL
    for (int line = 0; line < Shape::lines; ++line) {
      const int row = line * Shape::line_distance;
      const bool exists = (row < rows_left_) & (k_ < end_k_);
      stage.scales[line] = scales_.load(line, k_, exists);
      stage.positions[line / Spanning::rows][line % Spanning::rows] =
          arch::load_or_zero<8>(positions_ + row * positions_stride_, exists);
      LACUNA_UNROLL
      for (int i = 0; i < chunks; ++i) {
        stage.values[line][i] =
            arch::load_or_zero<chunk_bytes>(values_ + row * values_stride_ + i * chunk_bytes, exists);
      }
    }
    values_ = opaque(values_ + value_bytes(Shape::slice_k));
    positions_ = opaque(positions_ + Shape::slice_k / 8);
    k_ += Shape::slice_k;
  }

  LACUNA_DEVICE Slice open(Stage& stage) const {
    Slice slice{stage, {}};
    LACUNA_UNROLL
    for (int i = 0; i < Shape::down; ++i) slice.positions[i] = Spanning::positions_of(stage.positions[i], lane_);
    return slice;
  }

  [[nodiscard]] LACUNA_DEVICE Words<4> weights(const Slice& slice, int line, int run) const {
    const Chunk(&values)[chunks] = slice.stage.values[line];
    if constexpr (Shape::codes == LACUNA_CODES_NONE) {
      return values[run];
    } else {
      const auto decoder = scales_.decoder(slice.stage.scales[line], run);
      if constexpr (Shape::codes == LACUNA_CODES_I4) {
        return decoder.of_nibbles(values[0].word[run]);
      } else {
        const uint32_t* codes = values[run / 2].word + run % 2 * 2;
        const Words<2> halves[] = {decoder.of_bytes(codes[0]), decoder.of_bytes(codes[1])};
        return bits_as<Words<4>>(halves);
      }
    }
  }

  LACUNA_DEVICE void close(Stage& stage) { fetch(stage); }

  // Every position lies within its group.
  LACUNA_DEVICE static void finish(const Arguments& /*parameter*/, const Share<C>& /*share*/,
                                   typename Shape::Sums& /*sums*/) {}

 private:
  Scales<C, InPairs> scales_;
  const std::byte* values_;
  const std::byte* positions_;
  int64_t values_stride_;
  int64_t positions_stride_;
  int k_;  // of the next fetch
  int end_k_;
  int rows_left_;
  unsigned lane_;
};

}  // namespace lacuna::decoding
