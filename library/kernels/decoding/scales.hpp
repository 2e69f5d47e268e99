// Loads the scales and zero points of a lane's spans, and turns codes into weights with them.
#pragma once

#include "arch/bits.hpp"
#include "arch/codes.hpp"
#include "kernels/decoding/share.hpp"

namespace lacuna::decoding {

// As loaded. The second of each is that of the span's other half, if that is a group of its own, or the rest of an f32.
struct SpanScales {
  uint32_t scale[2];
  uint32_t zero_point[2];
};

// For the columns of one group, with a scale in f32.
template <class C>
class Decoder {
  using Shape = WaveShape<C>;
  static constexpr bool is_bf16 = Shape::is_bf16;

 public:
  LACUNA_DEVICE Decoder(uint32_t scale, uint32_t zero_point) : scale_(scale), zero_point_(zero_point) {}

  // A code for the weight 0, in its low byte.
  [[nodiscard]] LACUNA_DEVICE uint32_t zero_code() const { return zero_point_; }

  // All lanes of the wave must ask together.
  template <int Lanes>
  [[nodiscard]] LACUNA_DEVICE Decoder of_group_lane(int lane) const {
    return {arch::of_group_lane<Lanes>(scale_, lane), arch::of_group_lane<Lanes>(zero_point_, lane)};
  }

  [[nodiscard]] LACUNA_DEVICE Words<2> of_bytes(uint32_t codes) const {
    if constexpr (Shape::codes == LACUNA_CODES_E4M3) return arch::e4m3_pairs<is_bf16>(codes, bits_as<float>(scale_));
    const uint32_t biased = arch::fresh_copy(codes ^ 0x80808080);
    return {pair(biased, 0, biased, 1), pair(biased, 2, biased, 3)};
  }

  [[nodiscard]] LACUNA_DEVICE Words<4> of_nibbles(uint32_t codes) const {
    // The copies keep clang from extracting each code on its own.
    const uint32_t biased = codes ^ 0x88888888;
    const uint32_t even = arch::fresh_copy(biased & 0x0f0f0f0f);
    const uint32_t odd = arch::fresh_copy(biased >> 4 & 0x0f0f0f0f);
    Words<4> pairs;
    LACUNA_UNROLL
    for (int i = 0; i < 4; ++i) pairs.word[i] = pair(even, i, odd, i);
    return pairs;
  }

 private:
  [[nodiscard]] LACUNA_DEVICE uint32_t pair(uint32_t first, int first_byte, uint32_t second, int second_byte) const {
    constexpr uint32_t sign = 1 << (Shape::value_bits - 1);
    return arch::integer_pair<is_bf16>(arch::byte_as_float(first, first_byte), arch::byte_as_float(second, second_byte),
                                       arch::byte_as_float((zero_point_ & (2 * sign - 1)) ^ sign, 0),
                                       bits_as<float>(scale_));
  }

  uint32_t scale_;
  uint32_t zero_point_;
};

// InPairs is for scales of 16 bits, where a span lies within one group.
template <class C, bool InPairs = false>
class Scales {
  using Shape = WaveShape<C>;

 public:
  LACUNA_DEVICE Scales(const GroupArrays& arrays, const Share<C>& share)
      : row_stride_(arrays.row_stride),
        group_bits_(arrays.group_bits),
        scale_bytes_(arrays.scale_bytes),
        has_zero_points_(arrays.zero_points != nullptr) {
    const int64_t first = share.item * arrays.batch_stride + int64_t{share.row} * arrays.row_stride;
    scales_ = arrays.scales + first * arrays.scale_bytes;
    zero_points_ = arrays.zero_points + first;
  }

  [[nodiscard]] LACUNA_DEVICE SpanScales load(int line, int k, bool exists) const {
    SpanScales loaded = {};
    if constexpr (Shape::codes != LACUNA_CODES_NONE) {
      const uint32_t index = line * Shape::line_distance * row_stride_ + (k >> group_bits_);
      const std::byte* scale = arch::nth(scales_, index, InPairs ? 2 : scale_bytes_);
      loaded.scale[0] = arch::load_or_zero<2>(scale, exists).word[0];
      if constexpr (!InPairs)
        loaded.scale[1] = arch::load_or_zero<2>(scale + 2, exists & (has_two_groups() || are_f32())).word[0];
      if constexpr (Shape::codes != LACUNA_CODES_E4M3) {
        exists &= has_zero_points_;
        loaded.zero_point[0] = arch::load_or_zero<1>(zero_points_ + index, exists).word[0];
        if constexpr (!InPairs)
          loaded.zero_point[1] = arch::load_or_zero<1>(zero_points_ + index + 1, exists & has_two_groups()).word[0];
      }
    }
    return loaded;
  }

  [[nodiscard]] LACUNA_DEVICE auto decoder(const SpanScales& loaded, int /*run*/) const
    requires InPairs
  {
    return arch::PairDecoder<Shape::codes, Shape::is_bf16>(loaded.scale[0], loaded.zero_point[0]);
  }

  [[nodiscard]] LACUNA_DEVICE Decoder<C> decoder(const SpanScales& loaded, int run) const
    requires(!InPairs)
  {
    const bool is_second = run * arch::run_cols >= smallest_group && has_two_groups();
    const uint32_t scales = loaded.scale[0] | loaded.scale[1] << 16;
    const uint32_t zero_point = is_second ? loaded.zero_point[1] : loaded.zero_point[0];
    if constexpr (Shape::is_bf16) {
      // Byte 4 is zero.
      const uint32_t selector = are_f32() ? 0x03020100 : (is_second ? 0x03020404 : 0x01000404);
      return {without_payload(arch::permute_natively(scales, 0, arch::native_selector(selector))), zero_point};
    }
    const float narrow = arch::from_f16(is_second ? loaded.scale[1] : loaded.scale[0]);
    return {are_f32() ? scales : bits_as<uint32_t>(narrow), zero_point};
  }

 private:
  // AMD's rounding to bf16 would carry the low bits of a NaN into its sign.
  LACUNA_DEVICE static uint32_t without_payload(uint32_t bits) {
    return arch::vendor == Vendor::amd && std::isnan(bits_as<float>(bits)) ? 0x7fc00000 : bits;
  }

  [[nodiscard]] LACUNA_DEVICE bool are_f32() const { return scale_bytes_ == 4; }
  [[nodiscard]] LACUNA_DEVICE bool has_two_groups() const { return 1U << group_bits_ == smallest_group; }

  const std::byte* scales_;
  const std::byte* zero_points_;
  uint32_t row_stride_;
  int group_bits_;
  int scale_bytes_;
  bool has_zero_points_;
};

}  // namespace lacuna::decoding
