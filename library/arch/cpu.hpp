// The host's instruction sets, chosen at run time. Code gets one by being inlined into its run(), so no file needs
// flags of its own, and no shared inline function can end up with instructions that the CPU lacks. Vectors pass by
// reference, because passing them by value depends on the instruction set.
#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

// For every function between a run() and the instructions.
#define LACUNA_INLINED __attribute__((always_inline))

namespace lacuna::arch {

template <class Real, int Bytes>
using Vector [[gnu::vector_size(Bytes)]] = Real;

using EightFloats = Vector<float, 32>;

// For the body of a loop that waits for another thread.
inline void spin_pause() {
#ifdef __x86_64__
  _mm_pause();
#endif
}

struct Portable {
  static constexpr int vector_bytes = 16;

  static bool available() { return true; }

  template <class Body>
  static void run(const Body& body) {
    body();
  }

  template <class V, class Real>
  static void multiply_add(V& sum, Real a, const V& b) {
    sum += a * b;
  }
};

#ifdef __x86_64__

#define LACUNA_AVX2 gnu::target("avx2,fma,f16c")
#define LACUNA_AVX512 gnu::target("avx512f,avx2,fma,f16c")

struct Avx2 {
  static constexpr bool compiled = true;
  static constexpr int vector_bytes = 32;

  static bool available() {
    static const bool found = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
    return found;
  }

  template <class Body>
  [[LACUNA_AVX2, gnu::flatten]] static void run(const Body& body) {
    body();
  }

  [[LACUNA_AVX2]] static void multiply_add(EightFloats& sum, float a, const EightFloats& b) {
    sum = _mm256_fmadd_ps(_mm256_set1_ps(a), b, sum);
  }

  [[LACUNA_AVX2]] static void multiply_add(Vector<double, 32>& sum, double a, const Vector<double, 32>& b) {
    sum = _mm256_fmadd_pd(_mm256_set1_pd(a), b, sum);
  }

  [[LACUNA_AVX2]] static void load_f16(const uint16_t* from, EightFloats& to) {
    to = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }

  [[LACUNA_AVX2]] static void store_f16(const EightFloats& from, uint16_t* to) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_cvtps_ph(from, _MM_FROUND_TO_NEAREST_INT));
  }

  [[LACUNA_AVX2]] static void load_bf16(const uint16_t* from, EightFloats& to) {
    const __m256i wide = _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    to = _mm256_castsi256_ps(_mm256_slli_epi32(wide, 16));
  }

  // Adds eight kept values times the eight of sixteen floats that two bytes of 2:4 positions select.
  [[LACUNA_AVX2]] static void multiply_add_selected(EightFloats& sum, const float* values, const uint8_t* positions,
                                                    const float* sixteen) {
    const __m256i index = _mm256_srlv_epi32(_mm256_broadcastw_epi16(_mm_loadu_si16(positions)),
                                            _mm256_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14));
    const __m256 even_groups = _mm256_permutevar_ps(_mm256_loadu2_m128(sixteen + 8, sixteen), index);
    const __m256 odd_groups = _mm256_permutevar_ps(_mm256_loadu2_m128(sixteen + 12, sixteen + 4), index);
    sum = _mm256_fmadd_ps(_mm256_loadu_ps(values), _mm256_blend_ps(even_groups, odd_groups, 0xcc), sum);
  }

  [[LACUNA_AVX2]] static void transpose(EightFloats (&rows)[8]) {
    __m256 quads[8];  // each half holds a column of four rows
#pragma GCC unroll 2
    for (int i = 0; i < 8; i += 4) {
      const __m256 low01 = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
      const __m256 high01 = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
      const __m256 low23 = _mm256_unpacklo_ps(rows[i + 2], rows[i + 3]);
      const __m256 high23 = _mm256_unpackhi_ps(rows[i + 2], rows[i + 3]);
      quads[i] = _mm256_shuffle_ps(low01, low23, 0x44);
      quads[i + 1] = _mm256_shuffle_ps(low01, low23, 0xee);
      quads[i + 2] = _mm256_shuffle_ps(high01, high23, 0x44);
      quads[i + 3] = _mm256_shuffle_ps(high01, high23, 0xee);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
      rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
  }

 private:
  static bool has_f16c() {
    unsigned registers[4] = {};
    __get_cpuid(1, &registers[0], &registers[1], &registers[2], &registers[3]);
    return (registers[2] & bit_F16C) != 0;
  }
};

struct Avx512 {
  static constexpr int vector_bytes = 64;

  static bool available() { return Avx2::available() && __builtin_cpu_supports("avx512f"); }

  template <class Body>
  [[LACUNA_AVX512, gnu::flatten]] static void run(const Body& body) {
    body();
  }

  [[LACUNA_AVX512]] static void multiply_add(Vector<float, 64>& sum, float a, const Vector<float, 64>& b) {
    sum = _mm512_fmadd_ps(_mm512_set1_ps(a), b, sum);
  }

  [[LACUNA_AVX512]] static void multiply_add(Vector<double, 64>& sum, double a, const Vector<double, 64>& b) {
    sum = _mm512_fmadd_pd(_mm512_set1_pd(a), b, sum);
  }
};

#else

struct Avx2 : Portable {
  static constexpr bool compiled = false;
  static bool available() { return false; }
};

using Avx512 = Avx2;

#endif

}  // namespace lacuna::arch
