// A wave's sums as pieces of D's rows, in the layout that the matrix instruction leaves them in.
#pragma once

#include "kernels/shared/epilogue.hpp"
#include "kernels/shared/split_k.hpp"
#include "kernels/stream/share.hpp"

namespace lacuna::stream {

// Those pieces that one lane finishes. The waves that share K divide the pieces among them.
template <class C>
struct Pieces {
  using Shape = WaveShape<C>;
  using Cores = typename Shape::Cores;
  using Accumulator = typename Cores::Accumulator;

  static constexpr int width = std::min(Shape::Slicing::neighbours * Shape::across, run_length);
  static constexpr int of_wave = Shape::down * Shape::across * Cores::per_lane / width;
  static constexpr int count = ceil_div(of_wave, C::waves_k);
  static_assert(of_wave % C::waves_k == 0 || count == 1);

  using Piece = LaneAccumulators<Accumulator, width>;

  Piece piece[count] = {};

  LACUNA_DEVICE static bool fall_to(const Share<C>& share) { return of_wave >= C::waves_k || share.wave_k < of_wave; }
  // Among the wave's pieces, of the lane's i-th.
  LACUNA_DEVICE static unsigned index_of(const Share<C>& share, int i) { return i * C::waves_k + share.wave_k; }

  LACUNA_DEVICE static Piece taken_from(const typename Shape::Sums& sums, int index) {
    Piece taken;
    LACUNA_UNROLL
    for (int j = 0; j < width; ++j) {
      const int sum = (index * width + j) / Shape::across;
      taken.value[j] = sums[sum / Cores::per_lane][j % Shape::across][sum % Cores::per_lane];
    }
    return taken;
  }

  // Its count is 0 or less if the piece lies outside D.
  LACUNA_DEVICE static Run run_of(const Inputs& inputs, const Share<C>& share, int i) {
    const unsigned sum = index_of(share, i) * (width / Shape::across);
    const int row = share.row + sum / Cores::per_lane * Cores::rows + Cores::row_of(share.lane, sum % Cores::per_lane);
    const int col = share.col + Cores::col_of(share.lane, sum % Cores::per_lane) * Shape::across;
    const int left = row < inputs.m ? inputs.n - col : 0;
    return {share.item, row, col, 1, 4, left < width ? left : width};
  }
};

}  // namespace lacuna::stream
