#pragma once

#include "kernels/shared/epilogue.hpp"

namespace lacuna::reduce {

// No entry has this place, since the API refuses winners for so many.
inline constexpr uint32_t no_winner = UINT32_MAX;

template <class Integer>
LACUNA_DEVICE void store_winners_as(const Call& call, const Run& run, const uint32_t (&winners)[run_length]) {
  const int64_t stride = call.winners_col_stride;
  Integer* first = reinterpret_cast<Integer*>(call.winners.data) + run.item * call.winners.batch_stride +
                   run.line * call.winners_row_stride + run.first * stride;
  Integer integers[run_length];
  LACUNA_UNROLL
  for (int i = 0; i < run_length; ++i) integers[i] = winners[i] == no_winner ? -1 : static_cast<Integer>(winners[i]);
  if (stride == 1 && run.count == run_length && reinterpret_cast<uintptr_t>(first) % arch::wide_alignment == 0) {
    const auto chunks = bits_as<std::array<Chunk, sizeof integers / chunk_bytes>>(integers);
    LACUNA_UNROLL
    for (size_t i = 0; i < chunks.size(); ++i) {
      arch::store_global(reinterpret_cast<std::byte*>(first) + i * chunk_bytes, chunks[i]);
    }
    return;
  }
  LACUNA_UNROLL
  for (int i = 0; i < run_length; ++i) {
    if (i < run.count) first[i * stride] = integers[i];
  }
}

// The run's elements are neighbours.
LACUNA_DEVICE void store_winners(const Call& call, const Run& run, const uint32_t (&winners)[run_length]) {
  call.winners.wide ? store_winners_as<int64_t>(call, run, winners) : store_winners_as<int32_t>(call, run, winners);
}

}  // namespace lacuna::reduce
