// Clang's AMDGPU builtins as functions, with the same signatures.
#pragma once

#include <cstdint>

#include "wavesim/wavesim.hpp"

namespace wavesim {

template <class T, int Count>
using Vector [[gnu::vector_size(Count * sizeof(T))]] = T;

using F64x1 = double;
using F64x4 = Vector<double, 4>;
using I64x1 = int64_t;
using F32x1 = float;
using F32x4 = Vector<float, 4>;
using F32x8 = Vector<float, 8>;
using I32x1 = int;
using I32x2 = Vector<int, 2>;
using I32x4 = Vector<int, 4>;
using I32x8 = Vector<int, 8>;
using F16x4 = Vector<_Float16, 4>;
using F16x8 = Vector<_Float16, 8>;
using F16x16 = Vector<_Float16, 16>;
using I16x4 = Vector<short, 4>;
using I16x8 = Vector<short, 8>;
using I16x16 = Vector<short, 16>;
// x86 would pass each __bf16 through a float. Clang converts between vectors of one size without a cast.
using BF16x8 = I16x8;
using BF16x16 = I16x16;

}  // namespace wavesim

// NOLINTBEGIN(bugprone-reserved-identifier): these are clang's names
// Memory is coherent here.
inline void __builtin_amdgcn_fence(int /*order*/, const char* /*scope*/, const char* /*address_space*/ = "") {}

WAVESIM_API float __builtin_amdgcn_rcpf(float value);
WAVESIM_API float __builtin_amdgcn_exp2f(float value);
WAVESIM_API uint32_t __builtin_amdgcn_perm(uint32_t high, uint32_t low, uint32_t selector);
WAVESIM_API uint32_t __builtin_amdgcn_alignbit(uint32_t high, uint32_t low, uint32_t shift);
WAVESIM_API int __builtin_amdgcn_ds_bpermute(int address, int value);
WAVESIM_API void __builtin_amdgcn_s_barrier();
WAVESIM_API void __builtin_amdgcn_wave_barrier();
WAVESIM_API int __builtin_amdgcn_readfirstlane(int value);
WAVESIM_API wavesim::I16x4 __builtin_amdgcn_ds_read_tr16_b64_v4i16(const void* address);
WAVESIM_API wavesim::I32x2 __builtin_amdgcn_ds_read_tr8_b64_v2i32(const void* address);
// This one is HIP's. All lanes of the wave must call it.
WAVESIM_API int __any(int condition);
// NOLINTEND(bugprone-reserved-identifier)

// The parameters of each form of matrix instruction.
#define WAVESIM_MFMA(A, B, D) (wavesim::A a, wavesim::B b, wavesim::D c, int cbsz, int abid, int blgp)
#define WAVESIM_MFMA_SCALE(A, B, D) \
  (wavesim::A a, wavesim::B b, wavesim::D c, int cbsz, int blgp, int a_byte, int a_scale, int b_byte, int b_scale)
#define WAVESIM_SMFMAC(A, B, D) (wavesim::A a, wavesim::B b, wavesim::D c, int index, int cbsz, int abid)
#define WAVESIM_WMMA(A, B, D) (wavesim::A a, wavesim::B b, wavesim::D c)
#define WAVESIM_WMMA_IU(A, B, D) (bool a_signed, wavesim::A a, bool b_signed, wavesim::B b, wavesim::D c, bool clamp)
#define WAVESIM_SWMMAC(A, B, D) (wavesim::A a, wavesim::B b, wavesim::D c, int index)
#define WAVESIM_SWMMAC_IU(A, B, D) \
  (bool a_signed, wavesim::A a, bool b_signed, wavesim::B b, wavesim::D c, int index, bool clamp)

#define WAVESIM_INSTRUCTION(name, form, A, B, D, ...) \
  WAVESIM_API wavesim::D __builtin_amdgcn_##name WAVESIM_##form(A, B, D);
#include "wavesim/instructions.def"
