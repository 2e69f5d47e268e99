// The GPUs that can be simulated.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace wavesim {

// Bits, so that an instruction can name several.
enum Architecture : uint8_t {
  cdna2 = 1,
  cdna3 = 2,
  cdna4 = 4,
  rdna2 = 8,
  rdna3 = 16,
  rdna4 = 32,
  cdna1 = 64,
  gfx125 = 128
};

struct Chip {
  std::string_view target;
  std::string_view features;
  std::string_view card;
  Architecture architecture;
  int lanes;
  int processors;  // compute units; on RDNA, HIP counts pairs of them
  int lds_kib;
  int l2_mib;
  int memory_gib;
  int clock_mhz;
  int memory_clock_mhz;
  int memory_bus_bits;
  bool integrated = false;
};

// By ordinal: the chips that WAVESIM_DEVICES names, or the default eight. Empty if it names an unknown one.
const std::vector<Chip>& visible_chips();

}  // namespace wavesim
