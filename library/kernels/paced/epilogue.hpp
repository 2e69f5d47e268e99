// Takes a finished tile from the accumulators to D. No sum passes through LDS, unless its columns must be regrouped.
#pragma once

#include "kernels/paced/common_store.hpp"
#include "kernels/shared/row_terms.hpp"

namespace lacuna::paced {

template <class C>
class Epilogue {
  using L = Layout<C>;
  using Accumulator = typename Sums<C>::Accumulator;
  using Regrouping = typename Sums<C>::Regrouping;

  // The last stage of LDS holds the rows' terms, and the waves' tiles for regrouping.
  static constexpr int regrouping_offset = 2 * C::m * sizeof(float);
  static_assert(!L::regroups_columns ||
                regrouping_offset + C::threads / C::lanes * Regrouping::bytes <= C::stage_bytes);
  static_assert(C::m <= C::threads);

 public:
  // It reads the rows' terms, so that their loads need not queue behind those of the next tile.
  LACUNA_DEVICE Epilogue(const Arguments& parameter, const Work& work, std::byte* memory)
      : work_(work), memory_(memory + (C::stages - 1) * C::stage_bytes) {
    const Arguments& arguments = arch::fresh_arguments(parameter);
    if (arguments.d_stride == 0) return;
    const int row = arch::fresh_thread_index() % C::threads;
    if (row < C::m) {
      float factor[1];
      float bias[1];
      read_row_terms(arguments.output, work.item, [&](int) { return work.tile_row * C::m + row; }, factor, bias);
      arch::store_shared(memory_ + sizeof(float) * row, factor[0]);
      arch::store_shared(memory_ + sizeof(float) * (C::m + row), bias[0]);
    }
    arch::lds_barrier();
  }

  LACUNA_DEVICE void store(const Arguments& parameter, Sums<C>& sums) const {
    const typename L::Lane lane(arch::fresh_thread_index() % C::threads);
    if constexpr (L::regroups_columns) {
      sums.regroup_columns({memory_ + regrouping_offset + lane.wave * Regrouping::bytes}, lane.lane);
    }
    const Arguments& fresh = arch::fresh_arguments(parameter);
    if (fresh.d_stride == 0 || (fresh.output.recomputes && arch::any_lane(!sums.are_finite()))) {
      store_runs(parameter, sums, lane);
    } else if (fresh.output.transposed) {
      CommonStore<C, true>(fresh, work_, lane, memory_).store(sums);
    } else {
      CommonStore<C, false>(fresh, work_, lane, memory_).store(sums);
    }
  }

 private:
  // Any epilogue, in a rolled loop over the patches' rows or their columns.
  LACUNA_DEVICE void store_runs(const Arguments& parameter, const Sums<C>& sums, typename L::Lane lane) const {
    const auto output = [&]() -> const Output& { return arch::fresh_arguments(parameter).output; };
    const bool transposed = output().transposed;
    LACUNA_ROLLED
    for (unsigned index = 0; index < L::bands * (transposed ? L::across : patch_rows); ++index) {
      Accumulator values[run_length];
      transposed ? sums.template pick_run<true>(index, values) : sums.template pick_run<false>(index, values);
      const int row = work_.tile_row * C::m + lane.patch_row(transposed ? index / L::across : index / patch_rows);
      const int col = work_.tile_col * C::n + lane.patch_col();
      Run run{work_.item, transposed ? col + index % L::across : row + index % patch_rows, transposed ? row : col, 1, 4,
              0};
      run.count = std::min(static_cast<int>(output().line_length - run.first), transposed ? +patch_rows : +L::across);
      if (run.line >= output().lines || run.count <= 0) continue;
      recompute_non_finite(parameter, run, values);
      finish_run<C::b_element == 1>(output(), run, values);
    }
  }

  Work work_;
  std::byte* memory_;
};

}  // namespace lacuna::paced
