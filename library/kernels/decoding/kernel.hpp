// The kernel for compact weights and few columns, where reading A once is nearly all the work. Each lane loads its own
// spans of A, several slices of K ahead, and decodes them on their way to the matrix instruction.
//
// A feed does that for one format. fetch() starts the loads of the next slice into a stage, after one look_ahead() for
// each stage. open() makes a stage's slice ready for weights(). One of open() and close() fetches into the stage again.
#pragma once

#include "kernels/decoding/b_slices.hpp"
#include "kernels/decoding/store.hpp"
#include "kernels/decoding/structured_feed.hpp"

#ifdef LACUNA_BACKEND_NVIDIA
#include "kernels/decoding/ring_feed.hpp"
#else
#include "kernels/decoding/bitmap_feed.hpp"
#endif

namespace lacuna::decoding {

template <class C, bool InPairs>
using FeedOf = std::conditional_t<C::is_2_4, StructuredFeed<C, InPairs>, BitmapFeed<C, InPairs>>;

template <class C, class Feed>
LACUNA_DEVICE void multiply(const Feed& feed, const typename Feed::Slice& slice, BSlices<C>& b_slices, unsigned lane,
                            typename WaveShape<C>::Sums& sums) {
  using Shape = WaveShape<C>;
  using Spanning = typename Shape::Spanning;
  LACUNA_UNROLL
  for (int run = 0; run < Shape::runs; ++run) {
    typename Spanning::Run weights[Shape::down][Spanning::rows];
    LACUNA_UNROLL
    for (int line = 0; line < Shape::lines; ++line) {
      weights[line / Spanning::rows][line % Spanning::rows] = feed.weights(slice, line, run);
    }
    LACUNA_UNROLL
    for (int step = 0; step < Spanning::steps; ++step) {
      typename Shape::Cores::A a[Shape::down];
      LACUNA_UNROLL
      for (int i = 0; i < Shape::down; ++i) a[i] = Spanning::a_operand(weights[i], slice.positions[i], run, step, lane);
      LACUNA_UNROLL
      for (int j = 0; j < Shape::across; ++j) {
        const auto b = b_slices.operand(j, run, step);
        LACUNA_UNROLL
        for (int n = 0; n < Shape::Cores::calls * Shape::down; ++n) {
          Spanning::multiply(run, n / Shape::down, a[n % Shape::down], b, sums[n % Shape::down][j]);
        }
      }
    }
  }
  LACUNA_UNROLL
  for (int n = 0; n < Shape::down * Shape::across; ++n) arch::complete_here(sums[n / Shape::across][n % Shape::across]);
}

template <class C, class Feed>
LACUNA_DEVICE void add_slices(const Inputs& inputs, const Arguments& parameter, const Share<C>& share,
                              std::byte* memory, typename WaveShape<C>::Sums& sums) {
  Feed feed(inputs, parameter, share, memory);
  BSlices<C> b_slices(inputs, share, memory);
  typename Feed::Stage a[C::stages];
  typename BSlices<C>::Stage b[C::stages];
  LACUNA_UNROLL
  for (auto& stage : a) feed.look_ahead(stage);
  LACUNA_UNROLL
  for (int stage = 0; stage < C::stages; ++stage) {
    arch::keep_order();
    b_slices.fetch(b[stage]);
    feed.fetch(a[stage]);
  }
  LACUNA_ROLLED
  for (int left = share.slices; left > 0; left -= C::stages) {
    LACUNA_UNROLL
    for (int stage = 0; stage < C::stages; ++stage) {
      arch::keep_order();
      b_slices.store(b[stage]);
      b_slices.fetch(b[stage]);
      arch::keep_order();
      if (arch::predicates_loads && !share.has_rows) {
        arch::group_barrier<C::waves_m>(share.wave_k());
        continue;
      }
      const typename Feed::Slice slice = feed.open(a[stage]);
      arch::group_barrier<C::waves_m>(share.wave_k());
      // No load is skipped, as AMD's compiler would then lose count of those in flight.
      if ((stage == 0 || stage < left) && share.has_rows) multiply(feed, slice, b_slices, share.lane, sums);
      arch::keep_order();
      feed.close(a[stage]);
    }
  }
  feed.finish(parameter, share, sums);
}

template <class C>
LACUNA_DEVICE void make_tile(const Arguments& parameter, std::byte* memory) {
  constexpr bool may_pair = arch::has_pair_arithmetic && WaveShape<C>::codes != LACUNA_CODES_NONE;
  const Inputs inputs = arch::preloaded(parameter.inputs);
  arch::wait_for_earlier_kernels();
  const Share<C> share(inputs, parameter);
  if (share.tile_col >= share.end_col) return;
  typename WaveShape<C>::Sums sums = {};
  const uint32_t group_cols = 1U << inputs.groups.group_bits;
  if (may_pair && inputs.groups.scale_bytes == 2 &&
      group_cols >= static_cast<uint32_t>(C::is_2_4 ? WaveShape<C>::span : inputs.k)) {
    add_slices<C, FeedOf<C, may_pair>>(inputs, parameter, share, memory, sums);
  } else {
    add_slices<C, FeedOf<C, false>>(inputs, parameter, share, memory, sums);
  }
  store(sums, parameter, share, memory);
}

template <class C>
LACUNA_KERNEL(C::threads, C::blocks, C::lanes)
void product(const LACUNA_GRID_CONSTANT Arguments arguments) {
  if constexpr (arch::compiles_for(C::chip)) make_tile<C>(arguments, arch::shared_memory<C::shared_bytes>());
}

template <class C>
void launch_kernel(C /*config*/, const Arguments& arguments, const Launch& launch) {
  arch::launch<product<C>>(arguments.inputs.blocks, C::threads, C::shared_bytes, launch.stream, arguments,
                           launch.options());
}

}  // namespace lacuna::decoding
