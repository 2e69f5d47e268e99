#pragma once

#include "kernels/stream/operands.hpp"

namespace lacuna::stream {

// Walks through one wave's slices of A and B. They are a tile's K apart, and each is one turn.
template <class C>
class Cursor {
 public:
  struct Slice {
    typename SparseA<C>::Slice a;
    typename DenseB<C>::Slice b;
  };

  LACUNA_DEVICE Cursor(const Inputs& inputs, const Share<C>& share, int k, int end)
      : a_(inputs, share, k), b_(inputs, share, k), k_left_(end - k) {}

  LACUNA_DEVICE void wait_for_earlier_kernels() const { arch::wait_for_earlier_kernels(a_.address(), b_.address()); }

  // Whether there is a slice so many turns ahead.
  [[nodiscard]] LACUNA_DEVICE bool has(int turns) const { return turns * C::k < k_left_; }

  LACUNA_DEVICE void advance(int turns) {
    a_.advance(turns * C::k);
    b_.advance(turns * C::k);
    k_left_ -= turns * C::k;
  }

  template <class Loader>
  LACUNA_DEVICE void fetch(Slice& slice, int turns, Loader loader) const {
    a_.fetch(slice.a, turns * C::k, k_left_, loader);
    b_.fetch(slice.b, turns * C::k, k_left_, loader);
  }

 private:
  SparseA<C> a_;
  DenseB<C> b_;
  int k_left_;
};

}  // namespace lacuna::stream
