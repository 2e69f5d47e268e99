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

namespace lacuna::cpu {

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

  template <class V, class Factor>
  static void multiply_add(V& sum, const Factor& a, const V& b) {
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

  [[LACUNA_AVX2]] static void multiply_add(EightFloats& sum, const EightFloats& a, const EightFloats& b) {
    sum = _mm256_fmadd_ps(a, b, sum);
  }

  [[LACUNA_AVX2]] static void multiply_add(Vector<double, 32>& sum, const Vector<double, 32>& a,
                                           const Vector<double, 32>& b) {
    sum = _mm256_fmadd_pd(a, b, sum);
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

  // Four groups of two rows of a 2:4 matrix. Each half of a vector holds one group: the two values that the upper row
  // keeps of it, and then the lower row's.
  struct RowPair {
    __m256 even_values;
    __m256 odd_values;
    __m256i even_positions;
    __m256i odd_positions;
  };

  // From eight kept values and two bytes of positions in each row. It reads two bytes more, which takes no shuffle.
  [[LACUNA_AVX2]] static void load_pair(const float* upper, const float* lower, const uint8_t* upper_positions,
                                        const uint8_t* lower_positions, RowPair& pair) {
    __m256 first = _mm256_loadu_ps(upper);
    __m256 second = _mm256_loadu_ps(lower);
    asm("" : "+x"(first), "+x"(second));  // GCC would load each twice, and loads limit the loop
    pair.even_values = _mm256_shuffle_ps(first, second, 0x44);
    pair.odd_values = _mm256_shuffle_ps(first, second, 0xee);
    const __m256i positions = _mm256_blend_epi32(broadcast(upper_positions), broadcast(lower_positions), 0xcc);
    pair.even_positions = _mm256_srlv_epi32(positions, _mm256_setr_epi32(0, 2, 0, 2, 8, 10, 8, 10));
    pair.odd_positions = _mm256_srli_epi32(pair.even_positions, 4);
  }

  // Adds the kept values times what their positions select from sixteen floats, whose groups lie in the order 0 2 1 3.
  // The two sums may be one.
  [[LACUNA_AVX2]] static void multiply_add_selected(EightFloats& even, EightFloats& odd, const RowPair& pair,
                                                    const float* sixteen) {
    even = _mm256_fmadd_ps(pair.even_values, _mm256_permutevar_ps(_mm256_loadu_ps(sixteen), pair.even_positions), even);
    odd = _mm256_fmadd_ps(pair.odd_values, _mm256_permutevar_ps(_mm256_loadu_ps(sixteen + 8), pair.odd_positions), odd);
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
  [[LACUNA_AVX2]] static __m256i broadcast(const uint8_t* four_bytes) {
    int32_t word = 0;
    __builtin_memcpy(&word, four_bytes, sizeof word);
    return _mm256_set1_epi32(word);
  }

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

  [[LACUNA_AVX512]] static void multiply_add(Vector<float, 64>& sum, const Vector<float, 64>& a,
                                             const Vector<float, 64>& b) {
    sum = _mm512_fmadd_ps(a, b, sum);
  }

  [[LACUNA_AVX512]] static void multiply_add(Vector<double, 64>& sum, const Vector<double, 64>& a,
                                             const Vector<double, 64>& b) {
    sum = _mm512_fmadd_pd(a, b, sum);
  }
};

#else

struct Avx2 : Portable {
  static constexpr bool compiled = false;
  static bool available() { return false; }
};

using Avx512 = Avx2;

#endif

}  // namespace lacuna::cpu
