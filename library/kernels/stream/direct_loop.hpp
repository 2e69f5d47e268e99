// A main loop without shared memory or barriers: each lane loads its own operands of the matrix instruction, several
// slices of K ahead. That suits products which read an operand only once, and those so small that latency is all.
#pragma once

#include "kernels/stream/cursor.hpp"

namespace lacuna::stream {

template <class C>
class DirectLoop {
  using Shape = WaveShape<C>;
  using Slice = typename Cursor<C>::Slice;

 public:
  LACUNA_DEVICE DirectLoop(const Share<C>& share, std::byte* /*memory*/, typename Shape::Sums& sums)
      : share_(share), sums_(sums) {}

  LACUNA_DEVICE void add_whole_pieces(const Inputs& inputs, int first, int end) {
    const Cursor<C> cursor(inputs, share_, first + share_.wave_k * Shape::slice_k, end);
    cursor.wait_for_earlier_kernels();
    if constexpr (C::stages == 1) {
      add_one_by_one<WholeLoader>(cursor);
    } else {
      add_in_stages(cursor);
    }
  }

  // The last wave has had the least to do, so these begin with it.
  LACUNA_DEVICE void add_cut_pieces(const Inputs& inputs, int first, int end) {
    const int k = first + (C::waves_k - 1 - share_.wave_k) * Shape::slice_k;
    add_one_by_one<EdgeLoader>(Cursor<C>(inputs, share_, k, end));
  }

 private:
  // The registers of a slice are loaded again as soon as it has been multiplied, so all other stages stay in flight.
  LACUNA_DEVICE void add_in_stages(Cursor<C> cursor) {
    Slice ring[C::stages];
    const auto fetch = [&](int stage) {
      arch::keep_order();
      if (!arch::predicates_loads || stage == 0 || cursor.has(stage)) cursor.fetch(ring[stage], stage, WholeLoader());
      arch::keep_order();
    };
    LACUNA_UNROLL
    for (int stage = 0; stage < C::stages; ++stage) fetch(stage);
    LACUNA_ROLLED
    while (cursor.has(C::stages)) {
      cursor.advance(C::stages);
      LACUNA_UNROLL
      for (int stage = 0; stage < C::stages; ++stage) {
        multiply(ring[stage]);
        fetch(stage);
      }
    }
    LACUNA_UNROLL
    for (int stage = 0; stage < C::stages; ++stage) {
      if (stage == 0 || cursor.has(stage)) multiply(ring[stage]);
    }
  }

  template <class Loader>
  LACUNA_DEVICE void add_one_by_one(Cursor<C> cursor) {
    LACUNA_ROLLED
    for (; cursor.has(0); cursor.advance(1)) {
      Slice slice;
      cursor.fetch(slice, 0, Loader());
      multiply(slice);
    }
  }

  LACUNA_DEVICE void multiply(const Slice& slice) {
    using Cores = typename Shape::Cores;
    constexpr int steps = Shape::Slicing::steps;
    typename Cores::A a[Shape::down][steps];
    LACUNA_UNROLL
    for (int i = 0; i < Shape::down; ++i) slice.a.operands(i, share_.lane, a[i]);
    LACUNA_UNROLL
    for (int j = 0; j < Shape::across; ++j) {
      typename Cores::B b[steps];
      slice.b.operands(j, share_.lane, b);
      LACUNA_UNROLL
      for (int call = 0; call < steps * Cores::calls; ++call) {
        const int step = call / Cores::calls;
        LACUNA_UNROLL
        for (int i = 0; i < Shape::down; ++i)
          Shape::Slicing::multiply(step, call % Cores::calls, a[i][step], b[step], sums_[i][j]);
      }
    }
    LACUNA_UNROLL
    for (int n = 0; n < Shape::down * Shape::across; ++n)
      arch::complete_here(sums_[n / Shape::across][n % Shape::across]);
  }

  const Share<C>& share_;
  typename Shape::Sums& sums_;
};

}  // namespace lacuna::stream
