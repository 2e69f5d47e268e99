// What every main loop is told of a product, whatever the form of its A.
#pragma once

#include "arch/launch_options.hpp"
#include "common/layout.hpp"
#include "kernels/blocked_ell/slots.hpp"
#include "kernels/shared/context.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/prefetch.hpp"

namespace lacuna {

// Which operands are copies whose lines are filled up with zeros to whole chunks.
struct Padding {
  bool values = false;
  bool positions = false;
  bool b = false;
};

// A as the main loops walk it.
struct Walked {
  View values;
  int64_t k = 0;
  View positions = {};  // of 2:4
  Slots slots = {};     // of blocked-ELL
  Padding padded = {};
};

using WalkedProduct = Product<Walked>;

template <class A>
WalkedProduct walking(const Product<A>& product, const Walked& a) {
  return {product.m, product.n, product.k, product.batch, a, product.b, product.d, product.epilogue, product.stored};
}

Schedule schedule_of(const WalkedProduct& product, const Choice& choice, const DeviceTraits& device);
Prefetch prefetch_of(const WalkedProduct& product, const Choice& choice, const DeviceTraits& device);
arch::LaunchOptions launch_options(const KernelSpec& spec, const DeviceTraits& device);

void launch_tiled(const WalkedProduct& product, const Choice& choice, const LaunchContext& context);
void launch_hopper(const WalkedProduct& product, const Choice& choice, const LaunchContext& context);
// One of those two.
void launch_main_loop(const WalkedProduct& product, const Choice& choice, const LaunchContext& context);
// The same, on copies of the operands that the shape says are not aligned.
void launch_realigned(WalkedProduct product, const Shape& shape, const Choice& choice, const LaunchContext& context);

template <class A>
void launch_walking(const Product<A>& product, const Walked& a, const KernelSpec& spec, const Choice& choice,
                    const LaunchContext& context) {
  if constexpr (arch::wide_alignment > 1) {
    if (spec.family != Family::tiled) {
      const Shape shape = shape_of(product, context.workspace_bytes);
      if (!shape.aligned()) return launch_realigned(walking(product, a), shape, choice, context);
    }
  }
  launch_main_loop(walking(product, a), choice, context);
}

}  // namespace lacuna
