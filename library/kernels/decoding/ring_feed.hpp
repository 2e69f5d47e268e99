// A bitmap's feed on chips that copy into shared memory past the registers. kernel.hpp says what a feed is asked.
//
// The values lie there as they do in memory. A quad's lanes take neighbouring columns, so that they read few banks.
// Each lane finds the place of its middle column, and picks the values on either side out of a window around it.
#pragma once

#include "kernels/decoding/row_rings.hpp"
#include "kernels/decoding/scales.hpp"

namespace lacuna::decoding {

// InPairs is for one scale of 16 bits for each row.
template <class C, bool InPairs>
class BitmapFeed {
  using Shape = WaveShape<C>;
  using Spanning = typename Shape::Spanning;
  using Copies = arch::AsyncCopies;
  static constexpr bool has_codes = C::spec.has_codes();
  static constexpr int mask_words = Shape::slice_k / 32;
  static constexpr int mask_bytes = 4 * mask_words;  // of a row's slice
  static constexpr int mask_parts = mask_bytes / 8;
  static constexpr int slot_bytes = 16 * mask_bytes;

 public:
  struct Stage {
    SpanScales scales[Shape::lines];
  };

  struct Slice {
    Words<mask_words> masks[Shape::lines];
    unsigned places[Shape::lines][mask_words];  // of each word's first value
    SpanScales scales[Shape::lines];
    typename Spanning::Positions positions[Shape::down] = {};  // a dense instruction has none
  };

  LACUNA_DEVICE BitmapFeed(const Inputs& inputs, const Arguments& parameter, const Share<C>& share, std::byte* memory)
      : table_(memory + b_bytes_in_shared(C::spec) + values_bytes_in_shared(C::spec)),
        masks_(memory + arch::kept(offset_of(share) + share.lane / 4 * mask_bytes)),
        rings_(inputs, parameter, share, memory, offset_of(share) + mask_slots * slot_bytes),
        scales_(inputs.groups, share),
        next_masks_(opaque(inputs.pattern.at(share.item, share.row + copied_line(share.lane) * Shape::line_distance,
                                             share.first_k / 8 + 8 * copied_part(share.lane)))),
        copied_to_(
            arch::kept(copied_line(share.lane) * Shape::line_distance * mask_bytes + 8 * copied_part(share.lane))),
        masks_stride_(inputs.pattern.stride),
        masks_k_(share.first_k + 64 * copied_part(share.lane)),
        scales_k_(share.lane_k()),
        end_k_(share.end_k),
        rows_left_(arch::kept(share.end_row - share.row)),
        lane_(share.lane) {
    if constexpr (InPairs) {
      LACUNA_UNROLL
      for (int line = 0; line < Shape::lines; ++line) row_scales_[line] = scales_.load(line, 0, exists(line, 0));
    }
    LACUNA_UNROLL
    for (int slot = 0; slot < mask_slots - 1; ++slot) copy_masks(slot * slot_bytes);
    rings_.refill(ring_bytes / 2);
    if (threadIdx.x < 16) arch::store_shared(table_ + 4 * threadIdx.x, selectors_of(threadIdx.x));
    __syncthreads();
  }

  LACUNA_DEVICE static void look_ahead(Stage& /*stage*/) {}

  LACUNA_DEVICE void fetch(Stage& stage) {
    if constexpr (has_codes && !InPairs) {
      LACUNA_UNROLL
      for (int line = 0; line < Shape::lines; ++line)
        stage.scales[line] = scales_.load(line, scales_k_, exists(line, scales_k_));
      scales_k_ += Shape::slice_k;
    }
  }

  LACUNA_DEVICE Slice open(Stage& stage) {
    __syncwarp();
    copy_masks(free_slot_);
    rings_.refill();
    // The masks came with the copies of two slices ago, or with the first.
    if (is_first_) Copies::wait_until_pending<1>();
    Copies::wait_until_pending<mask_slots - 1>();
    is_first_ = false;
    __syncwarp();
    Slice slice;
    LACUNA_UNROLL
    for (int line = 0; line < Shape::lines; ++line) {
      slice.masks[line] = arch::load_shared<Words<mask_words>>(masks_of(slot_, line));
      LACUNA_UNROLL
      for (int i = 0; i < mask_words; ++i)
        slice.places[line][i] = rings_.pass(line, arch::count_bits(slice.masks[line].word[i]));
      if constexpr (has_codes) slice.scales[line] = InPairs ? row_scales_[line] : stage.scales[line];
    }
    free_slot_ = slot_;
    slot_ = slot_ == (mask_slots - 1) * slot_bytes ? 0 : slot_ + slot_bytes;
    fetch(stage);
    rings_.await_values();
    return slice;
  }

  // A run is the lane's eighths of two words of the mask.
  [[nodiscard]] LACUNA_DEVICE Words<8> weights(const Slice& slice, int line, int run) const {
    Words<2> weights[4];
    LACUNA_UNROLL
    for (int step = 0; step < 2; ++step) {
      const int word = 2 * run + step;
      const uint32_t mask = slice.masks[line].word[word];
      const auto window_at = [&](unsigned col) {
        return rings_.window(line, slice.places[line][word], arch::count_bits(mask & ((1U << col) - 1)));
      };
      const unsigned first_col = lane_ % 4 * (has_codes ? 8 : 4);
      const uint32_t nibbles = arch::funnel_shift(mask, mask, first_col - 2);
      const auto selectors = [&](int col) { return table_ + (nibbles >> col & 0x3c); };
      if constexpr (has_codes) {
        const Words<2> window = window_at(first_col + 4);
        const auto decoder = decoder_for(slice.scales[line], word);
        LACUNA_UNROLL
        for (int i = 0; i < 2; ++i) {
          const uint32_t selector = arch::load_shared<uint16_t>(selectors(4 * i) + 2 * i);
          weights[2 * step + i] =
              decoder.of_bytes(arch::permute_natively(window.word[i], decoder.zero_code(), selector));
        }
      } else {
        LACUNA_UNROLL
        for (int i = 0; i < 2; ++i) {
          const Words<2> window = window_at(16 * i + first_col + 2);
          const auto both = arch::load_shared<uint32_t>(selectors(16 * i));
          weights[2 * step + i] = {arch::permute_natively(window.word[0], 0, both),
                                   arch::permute_natively(window.word[1], 0, both >> 16)};
        }
      }
    }
    return bits_as<Words<8>>(weights);
  }

  LACUNA_DEVICE static void close(Stage& /*stage*/) {}

  // No copy may land in the memory that the epilogue takes over.
  LACUNA_DEVICE void finish(const Arguments& parameter, const Share<C>& share, typename Shape::Sums& sums) const {
    Copies::wait_until_pending<0>();
    spoil_bad_rows([&](int line) { return rings_.is_sound(line); }, parameter, share, sums);
  }

 private:
  LACUNA_DEVICE static int offset_of(const Share<C>& share) {
    return b_bytes_in_shared(C::spec) + share.wave * wave_ring_bytes(C::spec);
  }

  // For a nibble of the mask: one that picks the last of four bytes, and one that picks the first. Byte 4 fills the
  // gaps.
  LACUNA_DEVICE static uint32_t selectors_of(uint32_t nibble) {
    const auto byte_mask = [](uint32_t pair) { return (pair & 1) * 3 | (pair & 2) * 6; };
    const uint32_t halves[] = {has_codes ? nibble : byte_mask(nibble), has_codes ? nibble : byte_mask(nibble >> 2)};
    uint32_t both = 0;
    LACUNA_UNROLL
    for (int half = 0; half < 2; ++half) {
      uint32_t byte = half == 0 ? 4 - arch::count_bits(halves[0]) : 0;
      LACUNA_UNROLL
      for (int i = 0; i < 4; ++i) both |= ((halves[half] >> i & 1) != 0 ? byte++ : 4) << (16 * half + 4 * i);
    }
    return both;
  }

  [[nodiscard]] LACUNA_DEVICE bool exists(int line, int k) const {
    return (line * Shape::line_distance < rows_left_) & (k < end_k_);
  }

  [[nodiscard]] LACUNA_DEVICE std::byte* masks_of(int slot, int line) const {
    return masks_ + slot + line * Shape::line_distance * mask_bytes;
  }

  // A lane copies 64 columns at a time, so a quad takes both of its rows at once if their slices are that short.
  LACUNA_DEVICE static int copied_part(unsigned lane) { return lane % mask_parts; }
  LACUNA_DEVICE static int copied_line(unsigned lane) { return lane % 4 / mask_parts; }

  LACUNA_DEVICE void copy_masks(int slot) {
    LACUNA_UNROLL
    for (int line = 0; line < Shape::lines; line += 4 / mask_parts) {
      arch::start_copy_from_line(masks_of(slot, line) + copied_to_,
                                 next_masks_ + line * Shape::line_distance * masks_stride_,
                                 exists(line + copied_line(lane_), masks_k_));
    }
    next_masks_ = opaque(next_masks_ + mask_bytes);
    masks_k_ += Shape::slice_k;
  }

  // Unless a row has one scale, each lane of the quad has loaded those of two words.
  [[nodiscard]] LACUNA_DEVICE auto decoder_for(const SpanScales& loaded, int word) const {
    if constexpr (InPairs) {
      return scales_.decoder(loaded, 0);
    } else {
      return scales_.decoder(loaded, word % 2 * 2).template of_group_lane<4>(word / 2);
    }
  }

  std::byte* table_;
  std::byte* masks_;
  RowRings<C> rings_;
  Scales<C, InPairs> scales_;
  SpanScales row_scales_[Shape::lines] = {};
  const std::byte* next_masks_;
  uint32_t copied_to_;
  int64_t masks_stride_;
  int masks_k_;
  int scales_k_;
  int end_k_;
  int rows_left_;
  unsigned lane_;
  bool is_first_ = true;
  int slot_ = 0;  // where the next slice's masks lie
  int free_slot_ = (mask_slots - 1) * slot_bytes;
};

}  // namespace lacuna::decoding
