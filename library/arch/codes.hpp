// The arithmetic that turns codes into pairs of f16 or bf16 weights. Every way rounds as formats/weights.hpp does.
#pragma once

#include "arch/device.hpp"

namespace lacuna::arch {

// Two pairs of f16, each a 256th of its e4m3 code's value.
LACUNA_DEVICE Words<2> e4m3_in_f16(uint32_t codes) {
  constexpr uint32_t top_bits = 0x80808080;
  const uint32_t magnitudes = codes & ~top_bits;
  // The exponent's fifth bit is set for NaN alone.
  const uint32_t widened = magnitudes | ((magnitudes + 0x01010101) & top_bits);
  const uint32_t high = (codes & top_bits) | (widened >> 1 & ~top_bits);
  const uint32_t low = widened << 7 & top_bits;
  return {permute_bytes(low, high, 0x05010400), permute_bytes(low, high, 0x07030602)};
}

#ifdef LACUNA_BACKEND_NVIDIA

// Conversions are slow, so a byte is planted in a float, which is then larger by this.
inline constexpr float byte_bias = 0x1p23F;

LACUNA_DEVICE float byte_as_float(uint32_t word, int index) {
  return bits_as<float>(__byte_perm(word, 0x4b000000, 0x7650 + index));
}

template <bool IsBf16>
LACUNA_DEVICE uint32_t rounded_pair(float low, float high) {
  return IsBf16 ? to_bf16_pair(low, high) : to_f16_pair(low, high);
}

template <bool IsBf16>
LACUNA_DEVICE uint32_t integer_pair(float low, float high, float offset, float scale) {
  return rounded_pair<IsBf16>((low - offset) * scale, (high - offset) * scale);
}

template <bool IsBf16>
LACUNA_DEVICE Words<2> e4m3_pairs(uint32_t codes, float scale) {
  Words<2> pairs;
#if __CUDA_ARCH__ >= 890
  constexpr float factor = 1;
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pairs.word[0]) : "h"(static_cast<uint16_t>(codes)));
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pairs.word[1]) : "h"(static_cast<uint16_t>(codes >> 16)));
#else
  constexpr float factor = 256;
  pairs = e4m3_in_f16(codes);
#endif
  LACUNA_UNROLL
  for (uint32_t& pair : pairs.word) {
    pair = rounded_pair<IsBf16>(from_f16(pair) * factor * scale, from_f16(pair >> 16) * factor * scale);
  }
  return pairs;
}

// With a scale of 16 bits, int4 can be decoded in that type, two at a time.
inline constexpr bool has_pair_arithmetic = true;

// The scale is in both halves of its word. In the last bits of a power of two, a code counts in ones.
template <bool IsBf16>
LACUNA_DEVICE Words<4> nibble_pairs(uint32_t codes, uint32_t zero_point, uint32_t scale) {
  constexpr uint32_t planted = IsBf16 ? 0x43084308 : 0x64086408;
  constexpr uint32_t ones = IsBf16 ? 0x3f803f80 : 0x3c003c00;
  constexpr uint32_t signs = 0x80008000;
  const auto multiply_add = [](uint32_t& a, uint32_t b, uint32_t c) {
    if constexpr (IsBf16) {  // NOLINT(bugprone-branch-clone): it does not read assembly
      asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
    } else {
      asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
    }
  };
  Words<4> pairs;
  LACUNA_UNROLL
  for (int i = 0; i < 4; ++i) {
    uint32_t& pair = pairs.word[i] = __byte_perm(codes, codes >> 4, 0x4400 + i * 0x1111);
    // This is (pair & mask) ^ planted. The compiler would take an instruction for each constant.
    asm("lop3.b32 %0, %0, 0x000f000f, %1, 0x6a;" : "+r"(pair) : "r"(planted));
    multiply_add(pair, ones, (zero_point & 15) * 0x10001 ^ planted ^ signs);
    multiply_add(pair, scale, signs);
  }
  return pairs;
}

#else

inline constexpr float byte_bias = 0;

LACUNA_DEVICE float byte_as_float(uint32_t word, int index) { return static_cast<float>(word >> 8 * index & 0xff); }

// CDNA 2 and later add and multiply both in one instruction.
using FloatPair = float __attribute__((ext_vector_type(2)));

// A NaN must have no payload in its low half.
template <bool IsBf16>
LACUNA_DEVICE uint32_t rounded_pair(FloatPair pair) {
  if constexpr (!IsBf16) return to_f16_pair(pair.x, pair.y);
#ifdef __gfx950__
  return bits_as<uint32_t>(__builtin_convertvector(pair, __bf16 __attribute__((ext_vector_type(2)))));
#else
  const auto rounded = [](float value) {
    const auto bits = bits_as<uint32_t>(value);
    return bits + 0x7fff + (bits >> 16 & 1);
  };
  return permute_bytes(rounded(pair.x), rounded(pair.y), 0x07060302);
#endif
}

template <bool IsBf16>
LACUNA_DEVICE uint32_t integer_pair(float low, float high, float offset, float scale) {
  return rounded_pair<IsBf16>((FloatPair{low, high} - offset) * scale);
}

template <bool IsBf16>
LACUNA_DEVICE Words<2> e4m3_pairs(uint32_t codes, float scale) {
  Words<2> pairs = e4m3_in_f16(codes);
  LACUNA_UNROLL
  for (uint32_t& pair : pairs.word) {
    pair = rounded_pair<IsBf16>(FloatPair{from_f16(pair), from_f16(pair >> 16)} * 256 * scale);
  }
  return pairs;
}

// Only f16 has it, and decoding in f32 keeps up with the memory.
inline constexpr bool has_pair_arithmetic = false;

template <bool IsBf16>
Words<4> nibble_pairs(uint32_t codes, uint32_t zero_point, uint32_t scale);

#endif

}  // namespace lacuna::arch
