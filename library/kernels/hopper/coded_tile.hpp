// A warpgroup's main loop over quantised 2:4. The stages hold codes, which the lanes decode into the registers that
// the instruction takes A from. They decode one step while the last ones are being multiplied.
#pragma once

#include "arch/bits.hpp"
#include "arch/codes.hpp"
#include "arch/slices.hpp"
#include "kernels/hopper/warpgroup_tile.hpp"

namespace lacuna::hopper {

// The scales of a lane's rows. Each lane of a quad loads those of one in four of its parts along K, a whole turn ahead.
template <class C>
class PartScales {
  static constexpr int rows = 2 * WarpgroupTile<C>::bands;
  static constexpr lacuna_codes codes = types_of(C::operands).codes;

 public:
  using Decoder = arch::PairDecoder<codes, types_of(C::operands).b == LACUNA_BF16>;

  LACUNA_DEVICE PartScales(const Arguments& arguments, const Tile& tile, int row, int wave_k)
      : arguments_(arguments),
        first_(tile.item * arguments.groups.batch_stride + int64_t{row} * arguments.groups.row_stride),
        rows_left_(arguments.m - row),
        k_(tile.first_k + (threadIdx.x % 4 * C::waves_k + wave_k) * part_k) {
    arch::wait_for_earlier_kernels();
    load();
  }

  LACUNA_DEVICE void begin_turn() {
    LACUNA_UNROLL
    for (int i = 0; i < rows; ++i) current_[i] = __byte_perm(scales_[i], zero_points_[i], 0x5410);
    load();
  }

  [[nodiscard]] LACUNA_DEVICE Decoder decoder(int row, unsigned part) const {
    const uint32_t both = arch::of_group_lane<4>(current_[row], part);
    return {both, both >> 16};
  }

 private:
  // Past A's edges the scale is 0.
  LACUNA_DEVICE void load() {
    const GroupArrays& groups = arguments_.groups;
    LACUNA_UNROLL
    for (int i = 0; i < rows; ++i) {
      const int row = i / 2 * 64 + i % 2 * 8;
      const bool exists = (row < rows_left_) & (k_ < arguments_.k);
      const int64_t index = first_ + (row * groups.row_stride + (k_ >> groups.group_bits));
      scales_[i] = arch::load_or_zero<2>(groups.scales + 2 * index, exists).word[0];
      if constexpr (codes != LACUNA_CODES_E4M3) {
        zero_points_[i] =
            arch::load_or_zero<1>(groups.zero_points + index, exists & (groups.zero_points != nullptr)).word[0];
      }
    }
    k_ += 4 * C::waves_k * part_k;
  }

  const Arguments& arguments_;
  int64_t first_;
  int rows_left_;
  int k_;
  uint32_t scales_[rows];
  uint32_t zero_points_[rows] = {};
  uint32_t current_[rows];
};

template <class C>
class CodedTile : public WarpgroupTile<C> {
  using Base = WarpgroupTile<C>;
  using L = Layout<C>;
  using Values = SharedTile<C::m, L::values_line_bytes>;
  using Decoder = typename PartScales<C>::Decoder;
  static constexpr lacuna_codes codes = types_of(C::operands).codes;
  static constexpr bool is_bf16 = types_of(C::operands).b == LACUNA_BF16;
  static constexpr int bands = Base::bands;
  static constexpr int parts_along_k = C::k / part_k;
  static constexpr int own_parts = 2 / C::waves_k;  // of a stage
  static constexpr int steps = part_k / 32;
  static constexpr int part_bytes = L::values_line_bytes / parts_along_k;  // of a row
  static_assert(parts_along_k * bands == 2 && parts_along_k % C::waves_k == 0);

 public:
  using Base::Base;

  // An instruction in flight still reads its registers, so parts take turns at two sets of positions.
  LACUNA_DEVICE void multiply(const Arguments& arguments, const Tile& tile, Pipeline<C>& pipeline, int wave_k) {
    auto& stages = pipeline.stages;
    PartScales<C> scales(arguments, tile, tile.row + this->own_row_, wave_k);
    const auto k_tiles = static_cast<uint32_t>(tile.k_tiles);
    uint32_t done = 0;
    arch::Barrier held = {};
    const unsigned pair = threadIdx.x % 4;
    codes_ = arch::kept(Values::offset(this->own_row_, codes == LACUNA_CODES_I4 ? 0 : 2 * pair));
    positions_ = arch::kept(L::Positions::offset(this->own_row_, pair / 2 * 8));
    own_byte_ = arch::kept(0x4440 + pair);
    own_halves_ = arch::kept(pair % 2 == 0 ? 0x5410 : 0x7632);
    const auto next_part = [&](uint32_t (&positions)[2], auto turn) {
      constexpr int own = turn() % own_parts;
      constexpr int band = own % bands;
      const int along = own / bands + (C::waves_k > 1 ? wave_k : 0);
      const uint32_t scaled = (done * own_parts + own) / bands % 4;
      if (turn() == 0 && scaled == 0) scales.begin_turn();
      if (own == 0) stages.wait_until_full();
      read_positions(pipeline.spans.buffer(), done % L::tiles_per_span * parts_along_k + along, band, positions);
      const Decoder decoders[] = {scales.decoder(2 * band, scaled), scales.decoder(2 * band + 1, scaled)};
      multiply_part(stages, band, along, decoders, positions);
      if (own == 0) this->release(held, done > 0);
      if (own + 1 < own_parts) return true;
      ++done;
      const bool ends_span = done % L::tiles_per_span == 0 || done == k_tiles;
      this->release(pipeline.spans.empty(), ends_span);
      pipeline.spans.advance(ends_span);
      held = stages.empty();
      stages.advance();
      return done < k_tiles;
    };
    uint32_t even[2];
    uint32_t odd[2];
    LACUNA_ROLLED
    while (next_part(even, std::integral_constant<int, 0>()) && next_part(odd, std::integral_constant<int, 1>())) {
    }
    arch::wait_until_multiplying<0>();
    this->release(held, true);
    this->pin();
  }

  // Whether this warpgroup has the whole sums. Of two that share K, the second hands its own over in its slab.
  LACUNA_DEVICE bool gathers(std::byte* slabs, int warpgroup) {
    if constexpr (C::waves_k > 1) {
      static_assert(128 * sizeof this->acc_ <= L::slab_bytes);
      const int pair = warpgroup % C::waves_m;
      const bool is_first = warpgroup == pair;
      std::byte* slab = slabs + (pair + C::waves_m) * L::slab_bytes + threadIdx.x % 128 * 4;
      auto& acc = this->acc_[0];
      if (!is_first) {
        LACUNA_UNROLL
        for (int i = 0; i < C::n / 2; ++i) arch::store_shared(slab + i * 512, acc[i]);
      }
      arch::named_barrier(arch::first_free_barrier + pair, 256);
      if (is_first) {
        LACUNA_UNROLL
        for (int i = 0; i < C::n / 2; ++i)
          acc[i] = bits_as<uint32_t>(this->sum(0, i) + arch::load_shared<float>(slab + i * 512));
      }
      arch::named_barrier(arch::first_free_barrier + pair, 256);
      return is_first;
    }
    return true;
  }

 private:
  // Afterwards, every earlier part has been multiplied.
  template <class Stages>
  LACUNA_DEVICE void multiply_part(const Stages& stages, int band, int along, const Decoder (&decoders)[2],
                                   const uint32_t (&positions)[2]) {
    uint32_t loaded[2][2 * steps];
    LACUNA_UNROLL
    for (int half = 0; half < 2; ++half) read_codes(stages.buffer(), 64 * band + 8 * half, along, loaded[half]);
    const uint32_t first = stages.offset_in_chunks() + along * (2 * L::panel_bytes / chunk_bytes);
    LACUNA_UNROLL
    for (int step = 0; step < steps; ++step) {
      uint32_t (&weights)[4] = weights_[step];
      LACUNA_UNROLL
      for (int i = 0; i < 4; ++i) weights[i] = decoded(loaded[i % 2][2 * step + i / 2], decoders[i % 2]);
      arch::pin(weights);
      arch::begin_multiplies();
      const uint64_t b = this->b_.at(first + (step / 2 * L::panel_bytes + step % 2 * Base::step_bytes) / chunk_bytes);
      if (step < 2) {
        arch::multiply_held<is_bf16, C::n, 0>(this->acc_[band], weights, b, positions[step % 2]);
      } else {
        arch::multiply_held<is_bf16, C::n, 1>(this->acc_[band], weights, b, positions[step % 2]);
      }
      arch::end_multiplies();
      arch::wait_until_multiplying<steps - 1>();
    }
  }

  LACUNA_DEVICE void read_positions(const std::byte* span, int part, int band, uint32_t (&positions)[2]) const {
    const std::byte* row = span + 64 * band * L::span_bytes + (positions_ ^ part * chunk_bytes);
    const auto upper = arch::load_shared<Words<2>>(row);
    const auto lower = arch::load_shared<Words<2>>(row + 8 * L::span_bytes);
    LACUNA_UNROLL
    for (int i = 0; i < 2; ++i)
      positions[i] = arch::ascending(arch::permute_natively(upper.word[i], lower.word[i], own_halves_));
    arch::pin(positions);
  }

  // A word for each eight values of the lane's row, of which lane t of a quad takes pair t.
  LACUNA_DEVICE void read_codes(std::byte* stage, int row, int along, uint32_t (&words)[2 * steps]) const {
    LACUNA_UNROLL
    for (int i = 0; i < part_bytes / chunk_bytes; ++i) {
      const std::byte* chunk = stage + row * L::values_line_bytes + (codes_ ^ (along * part_bytes + i * chunk_bytes));
      if constexpr (codes == LACUNA_CODES_I4) {
        const auto all = arch::load_shared<Chunk>(chunk);
        LACUNA_UNROLL
        for (int j = 0; j < 4; ++j) words[4 * i + j] = all.word[j];
      } else {
        LACUNA_UNROLL
        for (int j = 0; j < 2; ++j) words[2 * i + j] = arch::load_shared<uint16_t>(chunk + 8 * j);
      }
    }
  }

  [[nodiscard]] LACUNA_DEVICE uint32_t decoded(uint32_t word, const Decoder& decoder) const {
    if constexpr (codes == LACUNA_CODES_I4) {
      // The multiplication copies the high nibble to the high half, and leaves the unit for logic free.
      return decoder.of_low_nibbles(arch::permute_natively(word, 0, own_byte_) * 0x1001);
    } else {
      return decoder.of_bytes(word).word[0];
    }
  }

  // Where the lane's first row begins, to which a swizzled tile adds a chunk by exclusive or.
  uint32_t codes_;
  uint32_t positions_;
  uint32_t own_byte_;  // selectors
  uint32_t own_halves_;
  uint32_t weights_[steps][4];
};

}  // namespace lacuna::hopper
