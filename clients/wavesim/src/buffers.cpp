#include "wavesim/buffers.hpp"

#include <cstddef>
#include <cstdint>

#include "lds.hpp"
#include "wave.hpp"

namespace wavesim {

// CDNA's manual leaves the wave's offset out of the range check, and others include it. Some chips check each word of
// an access, and some the whole.
std::byte* buffer_address(Buffer buffer, uint32_t lane_offset, uint32_t wave_offset, int bytes) {
  running_lane->scalars.push_back({buffer, wave_offset});
  const uint64_t first = uint64_t{lane_offset} + wave_offset;
  const uint64_t end = first + bytes;
  if (end <= buffer.bytes) return buffer.base + first;
  const bool wraps = end > uint64_t{1} << 32;
  if (lane_offset >= buffer.bytes && !wraps) return nullptr;
  const char* doubt = first < buffer.bytes ? "straddles its end" : "is out of range only if the wave's offset counts";
  fail_lane("an access of ", bytes, " bytes at ", lane_offset, " + ", wave_offset, " in a buffer of ", buffer.bytes,
            " bytes ", wraps ? "overflows 32 bits" : doubt);
}

// The lanes meet on either side of a load and of a wait, so that each takes effect for the whole wave at once.
void start_load_into_lds(const std::byte* source, const U32x4& data, std::byte* wave_first, int bytes,
                         int instruction_offset) {
  require_gfx950("a load into LDS");
  if ((bytes != 4 && bytes != sizeof data) || instruction_offset != 0)
    fail_lane("loads into LDS of other sizes, or with an offset in the instruction, are not modelled");
  if (reinterpret_cast<uintptr_t>(source) % 4 != 0) fail_lane("the source of a load into LDS is not a multiple of 4");
  running_lane->scalars.back().lds = wave_first;
  __builtin_amdgcn_wave_barrier();
  std::byte* destination = wave_first + bytes * running_lane->index;
  // LDS is watched by chunks, each by the lane that fills its start.
  if (bytes * running_lane->index % sizeof data == 0) note_load_started(destination);
  running_lane->loads.push_back({destination, data, bytes});
  __builtin_amdgcn_wave_barrier();
}

}  // namespace wavesim

wavesim::Buffer __builtin_amdgcn_make_buffer_rsrc(void* base, short stride, uint32_t bytes, int /*flags*/) {
  if (stride != 0) wavesim::fail_lane("buffers with a stride are not modelled");
  return {static_cast<std::byte*>(base), bytes};
}

void __builtin_amdgcn_s_waitcnt(int counts) {
  wavesim::require_gfx950("a wait for loads into LDS");
  const size_t allowed = (counts & 15) | (counts >> 14 & 3) << 4;
  __builtin_amdgcn_wave_barrier();
  for (auto& loads = wavesim::running_lane->loads; loads.size() > allowed; loads.erase(loads.begin())) {
    wavesim::land_load(loads.front().destination, loads.front().data, loads.front().bytes);
  }
  __builtin_amdgcn_wave_barrier();
}
