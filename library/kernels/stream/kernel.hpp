// The kernel for thin and for small products, where the way to the first load and from the last multiply counts as much
// as the main loop. A block makes one tile, and its sums go to D from registers.
#pragma once

#include "kernels/stream/direct_loop.hpp"
#include "kernels/stream/pooled_loop.hpp"
#include "kernels/stream/reduce.hpp"
#include "kernels/stream/store.hpp"

namespace lacuna::stream {

template <class C>
LACUNA_DEVICE void make_tile(const Arguments& parameter, std::byte* memory) {
  using MainLoop = std::conditional_t<WaveShape<C>::pools, PooledLoop<C>, DirectLoop<C>>;
  const Inputs& inputs = parameter.inputs;
  const Share<C> share(inputs, threadIdx.x);
  // This split's range of K. No edge runs through a piece before `cut`.
  const int first = share.split * inputs.split_k;
  const int end = inputs.k - first < inputs.split_k ? inputs.k : first + inputs.split_k;
  const bool has_cut_rows =
      !C::b_along_k && (inputs.n % WaveShape<C>::piece_cols != 0) & (inputs.n - share.tile_col < C::n);
  const int cut = has_cut_rows ? first : end & -WaveShape<C>::whole_k;

  typename WaveShape<C>::Sums sums = {};
  MainLoop loop(share, memory, sums);
  loop.add_whole_pieces(inputs, first, cut);
  if (cut < end) loop.add_cut_pieces(arch::fresh_arguments(parameter).inputs, cut, end);

  Pieces<C> own = add_up_waves(sums, share, memory);
  const Arguments& arguments = arch::fresh_arguments(parameter);
  if (arguments.inputs.splits.value() == 1 || adds_up_splits(own, arguments, share, memory))
    store(own, parameter, share);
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

}  // namespace lacuna::stream
