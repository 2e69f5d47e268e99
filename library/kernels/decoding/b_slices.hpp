// Takes B through registers into shared memory, a slice of K at a time. The waves with the same range of K share that,
// and have two buffers, so that a slice needs one barrier.
#pragma once

#include "arch/bits.hpp"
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
      : memory_(memory),
        stride_(inputs.b.stride),
        line_(threadIdx.x % threads / pairs_in_line),
        k_left_(share.end_k - share.first_k - 8 * (threadIdx.x % pairs_in_line)) {
    const unsigned chunk = threadIdx.x % pairs_in_line;
    const int buffers = share.wave_k() * 2 * buffer_bytes;
    stored_ = arch::kept(buffers + line_ * Spanning::line_bytes + Spanning::stored_at(chunk));
    read_ = arch::kept(buffers + Spanning::line_of(share.lane) * Spanning::line_bytes + Spanning::read_at(share.lane));
    const int cols = share.end_col - share.tile_col;
    lines_left_ = arch::kept((cols < C::n ? cols : C::n) - line_);
    is_read_ = arch::kept(Spanning::line_of(share.lane) < cols ? 1 : 0) != 0;
    next_ = opaque(inputs.b.at(share.item, share.tile_col + line_, 2 * share.first_k + chunk * chunk_bytes));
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
    LACUNA_UNROLL
    for (int i = 0; i < pairs; ++i) {
      const bool is_spared = spares_columns && i * lines_at_once >= lines_left_;
      if (is_spared || ((i + 1) * lines_at_once > C::n && line_ + i * lines_at_once >= C::n)) return;
      Spanning::store_b(memory_ + stored_ + buffer_ + i * lines_at_once * Spanning::line_bytes, stage.chunks[i][0],
                        stage.chunks[i][1]);
    }
  }

  [[nodiscard]] LACUNA_DEVICE auto operand(int j, int run, int step) {
    const std::byte* place = memory_ + read_ + buffer_ + j * Shape::Cores::cols * Spanning::line_bytes;
    if (!spares_columns || is_read_) operand_ = Spanning::read_b(place, run, step);
    return operand_;
  }

 private:
  // Then the columns that B lacks are neither stored nor read, which leaves shared memory to the weights.
  static constexpr bool spares_columns = arch::predicates_loads && Shape::across == 1;

  typename Shape::Cores::B operand_ = {};
  std::byte* memory_;
  uint32_t stored_;  // where the thread's part of a slice goes
  uint32_t read_;
  bool is_read_;  // whether B has the lane's first column
  int buffer_ = 0;
  const std::byte* next_;
  int64_t stride_;
  int line_;
  int k_left_;
  int lines_left_;
};

}  // namespace lacuna::decoding
