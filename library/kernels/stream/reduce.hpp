// Adds up the waves, and then the blocks, that share a tile's K. The order is fixed, so that the bits repeat.
#pragma once

#include "kernels/stream/pieces.hpp"

namespace lacuna::stream {

// Where a wave's pieces lie in shared memory or in the workspace. Its lanes put each part of a piece side by side.
template <class C>
class PieceArray {
  using Piece = typename Pieces<C>::Piece;
  using Part = Words<std::min(Pieces<C>::width, 4)>;
  static constexpr int parts = sizeof(Piece) / sizeof(Part);

 public:
  LACUNA_DEVICE PieceArray(std::byte* memory, uint32_t wave, unsigned lane)
      : first_(memory + (size_t{wave} * Pieces<C>::of_wave * parts * C::lanes + lane) * sizeof(Part)) {}

  template <class Store>
  LACUNA_DEVICE void write(unsigned index, const Piece& piece, Store store) const {
    const auto all = bits_as<std::array<Part, parts>>(piece);
    LACUNA_UNROLL
    for (int part = 0; part < parts; ++part) store(at(index, part), all[part]);
  }

  template <class Load>
  LACUNA_DEVICE Piece read(unsigned index, Load load) const {
    std::array<Part, parts> all;
    LACUNA_UNROLL
    for (int part = 0; part < parts; ++part) load(all[part], at(index, part));
    return bits_as<Piece>(all);
  }

 private:
  [[nodiscard]] LACUNA_DEVICE std::byte* at(unsigned index, int part) const {
    return first_ + index * (parts * C::lanes * sizeof(Part)) + part * (C::lanes * sizeof(Part));
  }

  std::byte* first_;
};

template <class C>
LACUNA_DEVICE Pieces<C> add_up_waves(const typename WaveShape<C>::Sums& sums, const Share<C>& share,
                                     std::byte* memory) {
  using Own = Pieces<C>;
  Own own;
  if constexpr (C::waves_k == 1) {
    LACUNA_UNROLL
    for (int i = 0; i < Own::count; ++i) own.piece[i] = Own::taken_from(sums, i);
  } else {
    const auto store = [](std::byte* to, const auto& part) { arch::store_shared(to, part); };
    const auto load = []<class Part>(Part& part, const std::byte* from) { part = arch::load_shared<Part>(from); };
    LACUNA_UNROLL
    for (int index = 0; index < Own::of_wave; ++index)
      PieceArray<C>(memory, share.wave, share.lane).write(index, Own::taken_from(sums, index), store);
    arch::lds_barrier();
    if (!Own::fall_to(share)) return own;
    LACUNA_UNROLL
    for (int i = 0; i < Own::count; ++i) {
      const auto of_wave = [&](int wave_k) {
        return PieceArray<C>(memory, share.wave - share.wave_k + wave_k, share.lane)
            .read(Own::index_of(share, i), load);
      };
      own.piece[i] = of_wave(0);
      LACUNA_UNROLL
      for (int wave_k = 1; wave_k < C::waves_k; ++wave_k) own.piece[i].add(of_wave(wave_k));
    }
  }
  return own;
}

// Whether this block is the last to arrive; its pieces then hold the whole sums.
template <class C>
LACUNA_DEVICE bool adds_up_splits(Pieces<C>& own, const Arguments& arguments, const Share<C>& share,
                                  std::byte* memory) {
  using Own = Pieces<C>;
  constexpr int in_flight = std::clamp(32 / (Own::count * Own::width), 1, 8);
  const uint32_t splits = arguments.inputs.splits.value();
  const auto of_split = [&](uint32_t split) {
    const uint32_t wave = (share.tile * splits + split) * (C::waves_m * C::waves_n) + share.wave / C::waves_k;
    return PieceArray<C>(arguments.output.workspace + counter_bytes, wave, share.lane);
  };
  if (Own::fall_to(share)) {
    const auto store = [](std::byte* to, const auto& part) { arch::store_global(to, part); };
    LACUNA_UNROLL
    for (int i = 0; i < Own::count; ++i) of_split(share.split).write(Own::index_of(share, i), own.piece[i], store);
  }
  const auto is_leader = [] { return arch::fresh_thread_index() == 0; };
  if (!arrives_last(arguments.output.workspace, share.tile, splits, memory, is_leader, [] { __syncthreads(); }))
    return false;

  own = {};
  LACUNA_ROLLED
  for (uint32_t first = 0; first < splits; first += in_flight) {
    Own loaded[in_flight];
    LACUNA_UNROLL
    for (int n = 0; n < in_flight; ++n) {
      const auto load = [&](auto& part, const std::byte* from) {
        part = arch::load_or_zero<sizeof part>(from, Own::fall_to(share) && first + n < splits);
      };
      LACUNA_UNROLL
      for (int i = 0; i < Own::count; ++i) loaded[n].piece[i] = of_split(first + n).read(Own::index_of(share, i), load);
    }
    LACUNA_UNROLL
    for (const Own& other : loaded) {
      LACUNA_UNROLL
      for (int i = 0; i < Own::count; ++i) own.piece[i].add(other.piece[i]);
    }
  }
  return true;
}

}  // namespace lacuna::stream
