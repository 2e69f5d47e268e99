// Clang's builtins for raw buffers. They touch memory here, in the kernel's code, where AddressSanitizer checks it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "wavesim/builtins.hpp"

namespace wavesim {

struct Buffer {
  std::byte* base;
  uint32_t bytes;

  bool operator==(const Buffer&) const = default;
};

using U32x2 = Vector<uint32_t, 2>;
using U32x4 = Vector<uint32_t, 4>;

// Null if the access is out of range. The launch fails unless all chips agree on that.
WAVESIM_API std::byte* buffer_address(Buffer buffer, uint32_t lane_offset, uint32_t wave_offset, int bytes);
WAVESIM_API void start_load_into_lds(const std::byte* source, const U32x4& data, std::byte* wave_first, int bytes,
                                     int instruction_offset);

template <class T>
T read_or_zero(const std::byte* address) {
  T value{};
  if (address != nullptr) __builtin_memcpy(&value, address, sizeof value);
  return value;
}

}  // namespace wavesim

// NOLINTBEGIN(bugprone-reserved-identifier): these are clang's names
using __amdgpu_buffer_rsrc_t = wavesim::Buffer;

// One build stands for all chips, so it cannot check the flags, which differ between them.
WAVESIM_API wavesim::Buffer __builtin_amdgcn_make_buffer_rsrc(void* base, short stride, uint32_t bytes, int flags);

// The cache policy changes no result.
#define WAVESIM_BUFFER_ACCESSES(bits, T)                                                                       \
  inline T __builtin_amdgcn_raw_buffer_load_b##bits(wavesim::Buffer buffer, uint32_t lane_offset,              \
                                                    uint32_t wave_offset, int /*policy*/) {                    \
    return wavesim::read_or_zero<T>(wavesim::buffer_address(buffer, lane_offset, wave_offset, sizeof(T)));     \
  }                                                                                                            \
  inline void __builtin_amdgcn_raw_buffer_store_b##bits(T value, wavesim::Buffer buffer, uint32_t lane_offset, \
                                                        uint32_t wave_offset, int /*policy*/) {                \
    std::byte* address = wavesim::buffer_address(buffer, lane_offset, wave_offset, sizeof value);              \
    if (address != nullptr) __builtin_memcpy(address, &value, sizeof value);                                   \
  }
WAVESIM_BUFFER_ACCESSES(16, uint16_t)
WAVESIM_BUFFER_ACCESSES(32, uint32_t)
WAVESIM_BUFFER_ACCESSES(64, wavesim::U32x2)
WAVESIM_BUFFER_ACCESSES(128, wavesim::U32x4)
#undef WAVESIM_BUFFER_ACCESSES

inline void __builtin_amdgcn_raw_ptr_buffer_load_lds(wavesim::Buffer buffer, std::byte* wave_first, int bytes,
                                                     uint32_t lane_offset, uint32_t wave_offset, int offset,
                                                     int /*policy*/) {
  const std::byte* source = wavesim::buffer_address(buffer, lane_offset, wave_offset, bytes);
  const wavesim::U32x4 data = bytes == 4 ? wavesim::U32x4{wavesim::read_or_zero<uint32_t>(source)}
                                         : wavesim::read_or_zero<wavesim::U32x4>(source);
  wavesim::start_load_into_lds(source, data, wave_first, bytes, offset);
}

// In gfx9's encoding. Only its count of loads has an effect here.
WAVESIM_API void __builtin_amdgcn_s_waitcnt(int counts);
// NOLINTEND(bugprone-reserved-identifier)
