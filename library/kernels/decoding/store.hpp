// Takes a block's sums to D.
#pragma once

#include "formats/weights.hpp"
#include "kernels/decoding/share.hpp"
#include "kernels/shared/tile_store.hpp"

namespace lacuna::decoding {

// Of the tile: the rest is another block's, or another group's.
template <class C>
struct OwnPart {
  const Arguments& parameter;
  int end_row;
  int end_col;

  LACUNA_DEVICE void clip(const Output& output, Run& run) const {
    const int left = (output.transposed ? end_row : end_col) - static_cast<int>(run.first);
    if (run.line >= (output.transposed ? end_col : end_row)) run.count = 0;
    LACUNA_UNROLL
    for (int i = run_length - 1; i >= 0; --i) run.count = i < run.count && run.offset(i) >= left ? i : run.count;
  }

  // A dense instruction also multiplies the zeros that 2:4 does not store, which turns an infinity in B into NaN.
  LACUNA_DEVICE void mend(const Run& run, float (&sums)[run_length]) const {
    if constexpr (C::spec.expands_2_4()) {
      bool are_finite = true;
      LACUNA_UNROLL
      for (const float sum : sums) are_finite &= is_finite(sum);
      if (are_finite) return;
      transform_rolled(sums, [&](float sum, int i) {
        if (i >= run.count || is_finite(sum)) return sum;
        const bool is_transposed = arch::fresh_arguments(parameter).output.transposed;
        const int64_t place = run.first + run.offset(i);
        return sum_of_slots(run.item, is_transposed ? place : run.line, is_transposed ? run.line : place);
      });
    }
  }

 private:
  [[nodiscard]] LACUNA_DEVICE float sum_of_slots(int64_t item, int64_t row, int64_t col) const {
    const auto arguments = [&]() -> const Arguments& { return arch::cold_arguments(parameter); };
    float sum = 0;
    LACUNA_ROLLED
    for (int kept = 0; kept < arguments().inputs.k / 2 && sum == sum; ++kept) {  // NOLINT(misc-redundant-expression)
      const int k = kept / 2 * 4 + (formats::bytes_of(arguments().a.pattern, item, row)[kept / 4] >> kept % 4 * 2 & 3);
      const float weight = formats::RowWeights(arguments().a, item, row)[{k, kept}];
      const View& b = arguments().b;
      sum += weight * input_element<float>(b, b.index(item, k, col));
    }
    return sum;
  }
};

template <class C>
LACUNA_DEVICE void store(const typename WaveShape<C>::Sums& sums, const Arguments& parameter, const Share<C>& share,
                         std::byte* memory) {
  using Shape = WaveShape<C>;
  using Cores = typename Shape::Cores;
  const auto dump = [&](int /*slab*/, auto put) {
    LACUNA_UNROLL
    for (int n = 0; n < Shape::down * Shape::across * Cores::per_lane; ++n) {
      const int i = n / Cores::per_lane / Shape::across;
      const int j = n / Cores::per_lane % Shape::across;
      const int own = n % Cores::per_lane;
      put(share.wave_k(), share.wave_row() + i * Cores::rows + Cores::row_of(share.lane, own),
          j * Cores::cols + Cores::col_of(share.lane, own), sums[i][j][own]);
    }
  };
  const auto splits = static_cast<int>(arch::fresh_arguments(parameter).inputs.splits.value());
  const TilePlace place{share.item, share.tile_row, share.tile_col, share.tile, share.split, splits, false};
  arch::lds_barrier();  // the slab takes the place of B
  TileStore<float, false, C::threads, C::m, C::n, C::m, C::n, C::waves_k>(place, memory)
      .store(parameter, dump, [] { __syncthreads(); }, OwnPart<C>{parameter, share.end_row, share.end_col});
}

}  // namespace lacuna::decoding
