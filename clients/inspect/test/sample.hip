// A kernel with the name and the outline of a product kernel, never run. Each macro can put a fault into it.
#ifndef PIECE_WORDS
#define PIECE_WORDS 4
#endif
#ifndef OPERANDS
#define OPERANDS 0
#endif
#ifndef ROUTE
#define ROUTE 1
#endif
#ifndef BARRIER_SCOPE
#define BARRIER_SCOPE "workgroup"
#endif
#ifndef RELEASE_SCOPE
#define RELEASE_SCOPE "agent"
#endif
#ifndef ACQUIRE_SCOPE
#define ACQUIRE_SCOPE "agent"
#endif

// What HIP's headers would declare.
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);

enum lacuna_route : int {};

namespace lacuna {

enum class Chip : unsigned char {};
enum class Operands : unsigned char {};
namespace tiled {
struct Loop;
}
template <class, Chip, Operands, lacuna_route, bool, bool, int M, int N, int K, int WavesM, int WavesN, int WavesK,
          int Stages, int Blocks>
struct Config {};

template <class T, int Count>
using Vector = T __attribute__((ext_vector_type(Count)));
template <int Count>
using Halves = Vector<_Float16, Count>;

#ifdef __GFX9__
using Sums = Vector<float, 4>;
#else
using Sums = Vector<float, 8>;
#endif

__attribute__((device)) inline Sums multiply(Halves<8> b, Sums sums) {
  [[maybe_unused]] const Halves<16> twice = b.s0123456701234567;
#if defined(__gfx90a__)
  sums = __builtin_amdgcn_mfma_f32_16x16x16f16(b.lo, b.hi, sums, 0, 0, 0);
#elif defined(__gfx942__)
  sums = __builtin_amdgcn_smfmac_f32_16x16x32_f16(b.lo, b, sums, 0x44, 0, 0);
#elif defined(__gfx950__)
  sums = __builtin_amdgcn_smfmac_f32_16x16x64_f16(b, twice, sums, 0x4444, 0, 0);
#elif defined(__GFX11__)
  sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(twice, twice, sums);
#elif defined(__gfx1200__) || defined(__gfx1201__)
  sums = __builtin_amdgcn_swmmac_f32_16x16x32_f16_w32(b, twice, sums, 0x4444);
#else
  for (int i = 0; i < 8; ++i) sums[0] = __builtin_fmaf(b[i], b[i], sums[0]);
#endif
  return sums;
}

using Piece = Vector<int, PIECE_WORDS>;

template <class C>
__attribute__((global, amdgpu_flat_work_group_size(1, 256))) void product(const Piece* b, Sums* partial, int* counter,
                                                                          int tiles) {
  __attribute__((shared)) Sums slab[256];
  const unsigned thread = __builtin_amdgcn_workitem_id_x();
  Sums sums = {};
#pragma nounroll
  for (int tile = 0; tile < tiles; ++tile) {
    Piece pieces[4 / PIECE_WORDS];
    for (int i = 0; i < 4 / PIECE_WORDS; ++i) pieces[i] = b[(tile * 4 + i) * 256 + thread];
    sums = multiply(__builtin_bit_cast(Halves<8>, pieces), sums);
  }
#ifdef SCRATCH
  volatile float kept[8] = {};
  sums += kept[tiles % 8];
#endif
  slab[thread] = sums;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, BARRIER_SCOPE);
  __builtin_amdgcn_s_barrier();
  partial[thread] = slab[255 - thread];
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, RELEASE_SCOPE);
#ifndef COUNTS_AT_ONCE
  __builtin_amdgcn_s_barrier();
#endif
  const int arrival = __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, ACQUIRE_SCOPE);
  partial[thread] = partial[arrival + thread];
}

#define INSTANCE(chip)                                                                                                \
  template __attribute__((global)) void product<Config<tiled::Loop, Chip{chip}, Operands{OPERANDS},                   \
                                                       lacuna_route{ROUTE}, true, true, 64, 64, 128, 4, 1, 1, 1, 2>>( \
      const Piece*, Sums*, int*, int)
INSTANCE(0);
INSTANCE(1);
INSTANCE(2);
INSTANCE(3);
INSTANCE(4);
INSTANCE(5);
INSTANCE(6);
INSTANCE(7);

}  // namespace lacuna
