// Takes B through registers into shared memory, a slice of K at a time. The waves with the same range of K share that,
// and have two buffers, so that a slice needs one barrier.
#pragma once

#include "kernels/decoding/share.hpp"

namespace lacuna::decoding {

template <class C>
class BSlices {
  using Shape = WaveShape<C>;
  using Spanning = typename Shape::Spanning;
  static constexpr int threads = C::waves_m * C::lanes;
  static constexpr int pairs_in_line = Shape::slice_k / 16;
  static constexpr int lines_at_once = threads / pairs_in_line;
  static constexpr int pairs = ceil_div(C::n, lines_at_once);
  static constexpr int buffer_bytes = C::n * Spanning::line_bytes;

 public:
  struct Stage {
    Chunk chunks[pairs][2];
  };

  LACUNA_DEVICE BSlices(const Inputs& inputs, const Share<C>& share, std::byte* memory)
      : buffers_(memory + share.wave_k() * 2 * buffer_bytes),
        stride_(inputs.b.stride),
        line_(threadIdx.x % threads / pairs_in_line),
        chunk_(threadIdx.x % pairs_in_line),
        k_left_(share.end_k - share.first_k - 8 * chunk_) {
    const int cols = share.end_col - share.tile_col;
    lines_left_ = (cols < C::n ? cols : C::n) - line_;
    next_ = opaque(inputs.b.at(share.item, share.tile_col + line_, 2 * share.first_k + chunk_ * chunk_bytes));
  }

  LACUNA_DEVICE void fetch(Stage& stage) {
    LACUNA_UNROLL
    for (int n = 0; n < 2 * pairs; ++n) {
      const int line = n / 2 * lines_at_once;
      const int k = n % 2 * Shape::slice_k / 2;
      stage.chunks[n / 2][n % 2] =
          arch::load_or_zero<chunk_bytes>(next_ + line * stride_ + 2 * k, (line < lines_left_) & (k < k_left_));
    }
    next_ = opaque(next_ + 2 * Shape::slice_k);
    k_left_ -= Shape::slice_k;
  }

  // Into the buffer that is not being read, which is then the one to read after a barrier.
  LACUNA_DEVICE void store(const Stage& stage) {
    buffer_ ^= buffer_bytes;
    if (lines_at_once > C::n && line_ >= C::n) return;
    LACUNA_UNROLL
    for (int i = 0; i < pairs; ++i) {
      Spanning::store_b(buffers_ + buffer_ + (line_ + i * lines_at_once) * Spanning::line_bytes, chunk_,
                        stage.chunks[i][0], stage.chunks[i][1]);
    }
  }

  [[nodiscard]] LACUNA_DEVICE auto operand(int j, int run, int step, unsigned lane) const {
    const int line = j * Shape::Cores::cols + Spanning::line_of(lane);
    return Spanning::read_b(buffers_ + buffer_ + line * Spanning::line_bytes, run, step, lane);
  }

 private:
  std::byte* buffers_;
  int buffer_ = 0;
  const std::byte* next_;
  int64_t stride_;
  int line_;
  int chunk_;
  int k_left_;
  int lines_left_;
};

}  // namespace lacuna::decoding
