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
LACUNA_DEVICE uint32_t multiply_add_pairs(uint32_t a, uint32_t b, uint32_t c = 0x80008000) {
  if constexpr (IsBf16) {  // NOLINT(bugprone-branch-clone): it does not read assembly
    asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  } else {
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  }
  return a;
}

// The values of four codes, as two pairs of f16.
LACUNA_DEVICE Words<2> e4m3_values(uint32_t codes) {
  Words<2> pairs;
#if __CUDA_ARCH__ >= 890
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pairs.word[0]) : "h"(static_cast<uint16_t>(codes)));
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pairs.word[1]) : "h"(static_cast<uint16_t>(codes >> 16)));
#else
  pairs = e4m3_in_f16(codes);
  for (uint32_t& pair : pairs.word) pair = multiply_add_pairs<false>(pair, 0x5c005c00);  // by 256
#endif
  return pairs;
}

template <bool IsBf16>
LACUNA_DEVICE Words<2> e4m3_pairs(uint32_t codes, float scale) {
  Words<2> pairs = e4m3_values(codes);
  LACUNA_UNROLL
  for (uint32_t& pair : pairs.word) pair = rounded_pair<IsBf16>(from_f16(pair) * scale, from_f16(pair >> 16) * scale);
  return pairs;
}

inline constexpr bool has_pair_arithmetic = true;

// With a scale of 16 bits, codes can be decoded in that type, two at a time. Only the last multiplication rounds.
//
// In the last bits of a power of two, a code counts in ones. bf16 has too few of those for a byte, but its 256 smallest
// numbers are evenly spaced too.
template <lacuna_codes Codes, bool IsBf16>
class PairDecoder {
 public:
  static constexpr uint32_t above_byte = IsBf16 ? 0 : 0x64;

  // Of each, only the low bits count.
  LACUNA_DEVICE PairDecoder(uint32_t scale, uint32_t zero_point)
      : scale_(permute_bytes(scale, 0, 0x01000100)), zero_point_(zero_point) {
    if constexpr (Codes == LACUNA_CODES_I4) offset_ = planted(__byte_perm(zero_point, 0, 0)) ^ signs;
    if constexpr (Codes == LACUNA_CODES_I8) {
      offset_ = __byte_perm(zero_point, above_byte, 0x4040) ^ 0x00800080 ^ signs;
      if constexpr (IsBf16) offset_ = multiply_add_pairs<true>(offset_, largest_power);
    }
  }

  // A code for the weight 0, in its low byte.
  [[nodiscard]] LACUNA_DEVICE uint32_t zero_code() const { return zero_point_; }

  // Each half of the word begins with a code.
  [[nodiscard]] LACUNA_DEVICE uint32_t of_low_nibbles(uint32_t halves) const {
    return scaled(multiply_add_pairs<IsBf16>(planted(halves), ones, offset_));
  }

  [[nodiscard]] LACUNA_DEVICE Words<4> of_nibbles(uint32_t codes) const {
    Words<4> pairs;
    LACUNA_UNROLL
    for (int i = 0; i < 4; ++i) pairs.word[i] = of_low_nibbles(__byte_perm(codes, codes >> 4, 0x4400 + i * 0x1111));
    return pairs;
  }

  // Each half of the word is a code plus 128, and then above_byte.
  [[nodiscard]] LACUNA_DEVICE uint32_t of_biased_bytes(uint32_t halves) const {
    if constexpr (!IsBf16) return scaled(multiply_add_pairs<false>(halves, ones, offset_));
    constexpr uint32_t sixty_four = 0x42804280;
    return scaled(multiply_add_pairs<true>(multiply_add_pairs<true>(halves, largest_power, offset_), sixty_four));
  }

  [[nodiscard]] LACUNA_DEVICE Words<2> of_bytes(uint32_t codes) const {
    Words<2> pairs;
    if constexpr (Codes == LACUNA_CODES_E4M3) {
      pairs = e4m3_values(codes);
      LACUNA_UNROLL
      for (uint32_t& pair : pairs.word)
        pair = scaled(IsBf16 ? to_bf16_pair(from_f16(pair), from_f16(pair >> 16)) : pair);
    } else {
      codes ^= 0x80808080;
      pairs = {of_biased_bytes(__byte_perm(codes, above_byte, 0x4140)),
               of_biased_bytes(__byte_perm(codes, above_byte, 0x4342))};
    }
    return pairs;
  }

 private:
  static constexpr uint32_t ones = IsBf16 ? 0x3f803f80 : 0x3c003c00;
  static constexpr uint32_t largest_power = 0x7f007f00;  // 2^127, which makes bf16's smallest number 1/64
  static constexpr uint32_t signs = 0x80008000;

  // This is (halves & mask) ^ power. The compiler would take an instruction for each constant.
  LACUNA_DEVICE static uint32_t planted(uint32_t halves) {
    asm("lop3.b32 %0, %0, 0x000f000f, %1, 0x6a;" : "+r"(halves) : "r"(IsBf16 ? 0x43084308 : 0x64086408));
    return halves;
  }

  [[nodiscard]] LACUNA_DEVICE uint32_t scaled(uint32_t pair) const { return multiply_add_pairs<IsBf16>(pair, scale_); }

  uint32_t scale_;
  uint32_t zero_point_;
  uint32_t offset_ = 0;
};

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

template <lacuna_codes Codes, bool IsBf16>
class PairDecoder;

#endif

}  // namespace lacuna::arch
