// A block of one or two warpgroups, and a wave that loads for them. It is built for the time from its launch to its
// first load, and from its last multiply to its end.
#pragma once

#include "kernels/burst/exchange.hpp"
#include "kernels/burst/first_positions.hpp"
#include "kernels/burst/producer.hpp"
#include "kernels/burst/register_store.hpp"
#include "kernels/launch.hpp"

namespace lacuna::burst {

// Whatever follows a full stage also follows the producer's wait for earlier kernels.
template <class C>
LACUNA_DEVICE void consume(const Arguments& arguments, const Share& share, std::byte* memory, unsigned wave) {
  const Output& output = arguments.output;
  const FirstPositions<C> positions(arguments, share, wave);
  const Exchange<C> exchange(arguments, share, memory, wave);
  const WavePlace place(arguments, share, wave);
  const RegisterStore<C> register_store(arguments, place, memory);
  MainLoop<C> loop(arguments, share, memory, wave);
  arch::named_barrier(0, arguments.loads.threads());
  positions.store(memory, share);
  Sums<C> sums;
  loop.multiply(sums);
  if (arguments.may_store_in_full) arch::named_barrier(arch::first_free_barrier, 32 * arguments.loads.waves);

  const bool has_rows = place.row < place.end_row;
  if (!exchange.gathers(sums, has_rows) || !(has_rows || arguments.pools_slabs)) return;
  if (arguments.is_plain) return register_store.template store<true>(sums);
  if (arguments.register_epilogue) {
    if constexpr (C::operands == Operands::i8) {
      const hopper::Corner corner{place.item, place.row - 16 * static_cast<int>(wave % 4), place.col};
      if (output.d.type == LACUNA_I32) return sums.store_int32(output, corner, place.end_row, place.end_col);
      return register_store.template store<false>(sums);
    } else if (!output.recomputes || !needs_recomputing<C>(sums, place)) {
      return register_store.template store<false>(sums);
    }
  }
  store_in_full<C>(arguments, sums, place, memory);
}

template <class C>
LACUNA_KERNEL(32 * resident_waves(C::spec), 1, 32)
void product(const LACUNA_GRID_CONSTANT Arguments arguments) {
  if constexpr (arch::compiles_for(C::chip)) {
    std::byte* memory = arch::shared_memory<0>();
    const unsigned wave = arch::uniform(threadIdx.x / 32);
    const Share share(arguments.loads);
    if (wave != arguments.loads.waves) return consume<C>(arguments, share, memory, wave);
    const Producer<C> producer(arguments, share, memory);
    producer.prepare_barriers();
    if (arch::elect_one()) producer.load();
  }
}

template <class C>
void launch_kernel(C /*config*/, const Arguments& arguments, const Launch& launch) {
  const arch::LaunchOptions options{launch.options().is_dependent, static_cast<unsigned>(launch.splits)};
  arch::launch<product<C>>(arguments.blocks, arguments.loads.threads(), arguments.shared_bytes, launch.stream,
                           arguments, options);
}

}  // namespace lacuna::burst
