// AMD's buffer instructions, and gfx950's loads straight into LDS and transposing reads of it.
//
// An access goes to base + wave_offset + lane_offset. The buffer and wave_offset live in scalar registers, so all lanes
// of a wave must agree on them. Chips differ on whether wave_offset takes part in the range check, and on an access
// that straddles the end. So each access must be one of these, and wavesim fails on any other:
//   in range:      lane_offset + wave_offset + its size <= bytes;
//   out of range:  lane_offset >= bytes, and that sum fits 32 bits. It reads zeros, and writes nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "arch/amd/cores.hpp"

#ifdef LACUNA_WAVESIM
#define LACUNA_IN_LDS
#else
#define LACUNA_IN_LDS __attribute__((address_space(3)))
#endif

namespace lacuna::arch {

using Buffer = __amdgpu_buffer_rsrc_t;

// The descriptor's last word names a 32-bit format, since format 0 means that nothing is bound. On RDNA it also selects
// the range check of a raw buffer, and gfx10 wants a reserved bit set. gfx1250 has none of these fields.
LACUNA_DEVICE Buffer make_buffer(const std::byte* base, uint32_t bytes) {
#if defined(__gfx1250__)
  constexpr int flags = 0;
#elif defined(__GFX11__) || defined(__GFX12__)
  constexpr int flags = 0x31004000;
#elif defined(__GFX10__)
  constexpr int flags = 0x31014000;
#else
  constexpr int flags = 0x00020000;
#endif
  return __builtin_amdgcn_make_buffer_rsrc(const_cast<std::byte*>(base), 0, bytes, flags);
}

template <class T>
LACUNA_DEVICE T load_buffer(const Buffer& buffer, uint32_t lane_offset, uint32_t wave_offset) {
  if constexpr (sizeof(T) == 2) {
    return bits_as<T>(__builtin_amdgcn_raw_buffer_load_b16(buffer, lane_offset, wave_offset, 0));
  } else if constexpr (sizeof(T) == 4) {
    return bits_as<T>(__builtin_amdgcn_raw_buffer_load_b32(buffer, lane_offset, wave_offset, 0));
  } else if constexpr (sizeof(T) == 8) {
    return bits_as<T>(__builtin_amdgcn_raw_buffer_load_b64(buffer, lane_offset, wave_offset, 0));
  } else {
    return bits_as<T>(__builtin_amdgcn_raw_buffer_load_b128(buffer, lane_offset, wave_offset, 0));
  }
}

template <class T>
LACUNA_DEVICE void store_buffer(const Buffer& buffer, uint32_t lane_offset, uint32_t wave_offset, const T& value) {
  if constexpr (sizeof(T) == 2) {
    __builtin_amdgcn_raw_buffer_store_b16(bits_as<uint16_t>(value), buffer, lane_offset, wave_offset, 0);
  } else if constexpr (sizeof(T) == 4) {
    __builtin_amdgcn_raw_buffer_store_b32(bits_as<uint32_t>(value), buffer, lane_offset, wave_offset, 0);
  } else if constexpr (sizeof(T) == 8) {
    __builtin_amdgcn_raw_buffer_store_b64(bits_as<Vector<uint32_t, 2>>(value), buffer, lane_offset, wave_offset, 0);
  } else {
    __builtin_amdgcn_raw_buffer_store_b128(bits_as<Vector<uint32_t, 4>>(value), buffer, lane_offset, wave_offset, 0);
  }
}

// Orders the accesses to LDS of one wave's lanes. The hardware does so anyway, so this emits nothing.
LACUNA_DEVICE void wave_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront", "local");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront", "local");
}

// The rest is for gfx950 alone, and traps elsewhere.

// Lane i's 4 or 16 bytes, or zeros if they are out of range, land in place i from wave_first. That is a multiple of 16,
// and the same in all lanes. The source must be a multiple of 4. Nothing may touch the destination until this wave's
// await_loads_but() covers the load, and for other waves until a barrier after that. No load may outlast the kernel.
//
// This is the builtin, because clang does not guard assembly against the hazards of its scalar operands. clang 22
// drains such loads at each release fence of the workgroup, even one for LDS alone, and before each access to LDS that
// has no aliasing information. To keep them in flight, use lds_barrier() and not __syncthreads(), and reach LDS only
// through load_shared, store_shared and load_shared_transposed, which supply that information.
template <int Bytes>
LACUNA_DEVICE void load_buffer_to_lds([[maybe_unused]] const Buffer& buffer, [[maybe_unused]] uint32_t lane_offset,
                                      [[maybe_unused]] uint32_t wave_offset, [[maybe_unused]] std::byte* wave_first) {
#if defined(__gfx950__) || defined(LACUNA_WAVESIM)
  auto* to = (LACUNA_IN_LDS std::byte*)wave_first;
  // The builtin takes its size only as a literal.
  if constexpr (Bytes == 4) {
    __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, to, 4, lane_offset, wave_offset, 0, 0);
  } else {
    static_assert(Bytes == chunk_bytes);
    __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, to, chunk_bytes, lane_offset, wave_offset, 0, 0);
  }
#else
  __builtin_trap();
#endif
}

// Returns once all but the wave's last `Pending` loads into LDS have landed. Other accesses to global memory share the
// counter, but the compiler may move or merge them, so leave them out of `Pending`: they only make the wait longer.
template <int Pending>
LACUNA_DEVICE void await_loads_but() {
  static_assert(Pending >= 0 && Pending < 63);
#if defined(__gfx950__) || defined(LACUNA_WAVESIM)
  // The fences emit nothing, and keep accesses to LDS on their side of the wait.
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront", "local");
  __builtin_amdgcn_s_waitcnt(0x0f70 | Pending % 16 | Pending / 16 << 14);  // vmcnt alone
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront", "local");
#else
  __builtin_trap();
#endif
}

// Each lane names four elements of 16 bits, at a multiple of 8 bytes, and all lanes of the wave must call. In each
// group of 16 lanes they make a matrix of 4 rows: lane i names row i / 4, from column 4 (i % 4) on. Lane c of the group
// receives column c, with row 0 in the lowest bits. Lanes 0 to 31 are served together from 64 banks of 4 bytes, and
// then the others. The __restrict__ is what gives this read its aliasing information.
LACUNA_DEVICE Words<2> load_shared_transposed([[maybe_unused]] const std::byte* __restrict__ address) {
#if defined(__gfx950__) || defined(LACUNA_WAVESIM)
  return bits_as<Words<2>>(__builtin_amdgcn_ds_read_tr16_b64_v4i16((LACUNA_IN_LDS Vector<short, 4>*)address));
#else
  __builtin_trap();
#endif
}

}  // namespace lacuna::arch
