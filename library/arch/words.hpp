#pragma once

#include <cstdint>

namespace lacuna {

// A run of registers that moves as one access.
template <int Count>
struct alignas(Count < 4 ? 4 * Count : 16) Words {
  uint32_t word[Count];
};

template <int Bytes>
using WordsFor = Words<(Bytes + 3) / 4>;

// The widest access of a lane.
using Chunk = Words<4>;
inline constexpr int chunk_bytes = sizeof(Chunk);

}  // namespace lacuna
