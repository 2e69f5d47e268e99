// The main loop for tiles whose waves need the same rows of A or columns of B. Shared memory holds one tile of K, and
// registers the next. A tile is deep enough for multiplying it to outlast the memory's latency.
#pragma once

#include "kernels/stream/pool.hpp"

namespace lacuna::stream {

template <class C>
class PooledLoop {
  using Shape = WaveShape<C>;
  using Cores = typename Shape::Cores;

 public:
  LACUNA_DEVICE PooledLoop(const Share<C>& share, std::byte* memory, typename Shape::Sums& sums)
      : share_(share), pool_(memory), sums_(sums) {}

  LACUNA_DEVICE void add_whole_pieces(const Inputs& inputs, int first, int end) {
    PoolCopy<C> copy(inputs, share_, first, threadIdx.x % C::threads);
    copy.wait_for_earlier_kernels();
    int k_left = end - first;
    copy.fetch(k_left, WholeLoader());
    LACUNA_ROLLED
    for (; k_left > C::k; k_left -= C::k) {
      copy.store(pool_);
      copy.advance();
      arch::keep_order();
      copy.fetch(k_left - C::k, WholeLoader());
      arch::keep_order();
      multiply<true>(C::k);
    }
    copy.store(pool_);
    multiply<false>(k_left);
  }

  LACUNA_DEVICE void add_cut_pieces(const Inputs& inputs, int first, int end) {
    LACUNA_ROLLED
    for (int k = first; k < end; k += C::k) {
      PoolCopy<C> copy(inputs, share_, k, arch::fresh_thread_index() % C::threads);
      copy.fetch(end - k, EdgeLoader());
      copy.store(pool_);
      multiply<false>(end - k);
    }
  }

 private:
  // The pool is free again afterwards.
  template <bool IsFull>
  LACUNA_DEVICE void multiply(int k_left) {
    constexpr int slices = C::k / Shape::slice_k;
    static_assert(slices % C::waves_k == 0);
    arch::lds_barrier();
    if constexpr (IsFull) {
      LACUNA_UNROLL
      for (int slice = 0; slice < slices; slice += C::waves_k) multiply_slice(slice + share_.wave_k);
    } else {
      LACUNA_ROLLED
      for (int slice = share_.wave_k; slice < slices && slice * Shape::slice_k < k_left; slice += C::waves_k)
        multiply_slice(slice);
    }
    arch::lds_barrier();
  }

  LACUNA_DEVICE void multiply_slice(int slice) {
    constexpr int steps = Shape::Slicing::steps;
    const int row = share_.row - share_.tile_row;
    const int line = static_cast<unsigned>(share_.col - share_.tile_col) / Shape::across;
    LACUNA_UNROLL
    for (int in_slice = 0; in_slice < steps; ++in_slice) {
      const int step = slice * steps + in_slice;
      typename Cores::A a[Shape::down];
      LACUNA_UNROLL
      for (int i = 0; i < Shape::down; ++i) {
        const int first = row + i * Cores::rows;
        a[i] = Cores::read_a(pool_.values.from(first), pool_.positions.from(first), 0, step, share_.lane);
      }
      LACUNA_UNROLL
      for (int j = 0; j < Shape::across; ++j) {
        const typename Cores::B b = Cores::read_b(pool_.b_of_tile(j), line, step, share_.lane);
        LACUNA_UNROLL
        for (int n = 0; n < Cores::calls * Shape::down; ++n)
          Cores::multiply(n / Shape::down, a[n % Shape::down], b, sums_[n % Shape::down][j]);
      }
    }
  }

  const Share<C>& share_;
  Pool<C> pool_;
  typename Shape::Sums& sums_;
};

}  // namespace lacuna::stream
