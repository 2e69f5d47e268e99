// The running block's LDS.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "chips.hpp"
#include "wavesim/buffers.hpp"

namespace wavesim {

// As a NaN in every floating-point type but FNUZ's, and as positions that do not ascend, this byte is hard to miss.
inline constexpr int garbage = 0xFF;

// Before each block.
void reset_lds(const Chip& chip);

// After each barrier of the block.
void note_barrier();

// The two ends of the running lane's load of 16 bytes into LDS. Between them the bytes are garbage.
void note_load_started(std::byte* destination);
void land_load(std::byte* destination, const U32x4& data, int bytes);

// Who has used 16 bytes of LDS since the last barrier.
struct ChunkUse {
  int barriers = -1;   // that the block had passed; the next two count only while it has passed no more
  uint32_t waves = 0;  // a bit for each that accessed the bytes
  int loader = -1;     // the wave whose load has landed in them
  bool in_flight = false;
};

// For a block that pauses while others run.
struct SavedLds {
  std::vector<std::byte> contents;
  std::vector<ChunkUse> uses;
  int barriers;
};
SavedLds save_lds();
void restore_lds(const SavedLds& saved);

}  // namespace wavesim
