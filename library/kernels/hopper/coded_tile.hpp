// A warpgroup's main loop over quantised 2:4. The stages hold codes, which the lanes decode into the registers that
// the instruction takes A from. They decode one part of a stage while the other is being multiplied.
#pragma once

#include "arch/bits.hpp"
#include "arch/codes.hpp"
#include "arch/slices.hpp"
#include "kernels/hopper/warpgroup_tile.hpp"

namespace lacuna::hopper {

// The scales of a lane's rows. Each lane of a quad loads those of one in four parts along K, a whole turn ahead.
template <class C>
class PartScales {
  static constexpr int rows = 2 * WarpgroupTile<C>::bands;
  static constexpr lacuna_codes codes = types_of(C::operands).codes;

 public:
  using Decoder = arch::PairDecoder<codes, types_of(C::operands).b == LACUNA_BF16>;

  LACUNA_DEVICE PartScales(const Arguments& arguments, const Tile& tile, int row)
      : arguments_(arguments),
        first_(tile.item * arguments.groups.batch_stride + int64_t{row} * arguments.groups.row_stride),
        rows_left_(arguments.m - row),
        k_(tile.first_k + threadIdx.x % 4 * part_k) {
    arch::wait_for_earlier_kernels();
    load();
  }

  LACUNA_DEVICE void begin_turn() {
    LACUNA_UNROLL
    for (int i = 0; i < rows; ++i) current_[i] = __byte_perm(scales_[i], zero_points_[i], 0x5410);
    load();
  }

  [[nodiscard]] LACUNA_DEVICE Decoder decoder(int row, unsigned part) const {
    const uint32_t both = __shfl_sync(0xffffffff, current_[row], part, 4);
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
    k_ += 4 * part_k;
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
  using Decoder = typename PartScales<C>::Decoder;
  static constexpr int bands = Base::bands;
  static constexpr int parts_along_k = C::k / part_k;
  static constexpr int steps = part_k / 32;
  static_assert(parts_along_k * bands == 2);

  struct Part {
    uint32_t weights[steps][4];
    uint32_t positions[2];
  };

 public:
  using Base::Base;

  LACUNA_DEVICE void multiply(const Arguments& arguments, const Tile& tile, Pipeline<C>& pipeline) {
    auto& stages = pipeline.stages;
    PartScales<C> scales(arguments, tile, tile.row + this->own_row_);
    arch::Barrier held = {};
    Part parts[2];
    LACUNA_ROLLED
    for (uint32_t done = 0; done < static_cast<uint32_t>(tile.k_tiles); ++done) {
      const uint32_t first_part = done * parts_along_k;
      if (first_part % 4 == 0) scales.begin_turn();
      stages.wait_until_full();
      LACUNA_UNROLL
      for (int i = 0; i < 2; ++i) {
        const int band = i % bands;
        const int along = i / bands;
        this->read_positions({pipeline.spans.buffer()}, done % L::tiles_per_span * parts_along_k + along, band,
                             parts[i].positions);
        LACUNA_UNROLL
        for (int half = 0; half < 2; ++half) {
          decode(stages.buffer(), band, along, half, scales.decoder(2 * band + half, (first_part + along) % 4),
                 parts[i]);
        }
        issue(stages.offset_in_chunks(), band, along, parts[i]);
        arch::wait_until_multiplying<1>();
        if (i == 0) this->release(held, done > 0);
      }
      const bool ends_span = (done + 1) % L::tiles_per_span == 0 || done + 1 == static_cast<uint32_t>(tile.k_tiles);
      this->release(pipeline.spans.empty(), ends_span);
      pipeline.spans.advance(ends_span);
      held = stages.empty();
      stages.advance();
    }
    arch::wait_until_multiplying<0>();
    this->release(held, true);
    LACUNA_UNROLL
    for (auto& band : this->acc_) arch::pin(band);
  }

 private:
  // Of each eight values in its row, lane t of a quad takes pair t.
  LACUNA_DEVICE void decode(std::byte* stage, int band, int along, int half, const Decoder& decoder, Part& part) const {
    constexpr lacuna_codes codes = types_of(C::operands).codes;
    constexpr int part_bytes = L::values_line_bytes / parts_along_k;
    const unsigned pair = threadIdx.x % 4;
    const SharedTile<C::m, L::values_line_bytes> values{stage + (64 * band + 8 * half) * L::values_line_bytes};
    const auto chunk = [&](int i) { return values.at(this->own_row_, along * part_bytes + i * chunk_bytes); };
    const auto weights = [&](int eight) -> uint32_t& { return part.weights[eight / 2][eight % 2 * 2 + half]; };
    LACUNA_UNROLL
    for (int i = 0; i < part_bytes / chunk_bytes; ++i) {
      if constexpr (codes == LACUNA_CODES_I4) {
        const auto words = arch::load_shared<Chunk>(chunk(i));
        // The multiplication copies the high nibble to the high half, and leaves the unit for logic free.
        LACUNA_UNROLL
        for (int j = 0; j < 4; ++j)
          weights(4 * i + j) = decoder.of_low_nibbles(arch::permute_natively(words.word[j], 0, 0x4440 + pair) * 0x1001);
      } else {
        LACUNA_UNROLL
        for (int j = 0; j < 2; ++j) {
          const uint32_t both = arch::load_shared<uint16_t>(chunk(i) + 8 * j + 2 * pair);
          weights(2 * i + j) = decoder.of_bytes(both).word[0];
        }
      }
    }
  }

  LACUNA_DEVICE void issue(uint32_t stage, int band, int along, Part& part) {
    constexpr bool is_bf16 = types_of(C::operands).b == LACUNA_BF16;
    LACUNA_UNROLL
    for (auto& weights : part.weights) arch::pin(weights);
    arch::begin_multiplies();
    LACUNA_UNROLL
    for (int step = 0; step < steps; ++step) {
      const int byte = (along * steps + step) * Base::step_bytes;
      const uint64_t b = this->b_.at(stage + (byte / 128 * L::panel_bytes + byte % 128) / chunk_bytes);
      if (step < 2) {
        arch::multiply_held<is_bf16, C::n, 0>(this->acc_[band], part.weights[step], b, part.positions[step % 2]);
      } else {
        arch::multiply_held<is_bf16, C::n, 1>(this->acc_[band], part.weights[step], b, part.positions[step % 2]);
      }
    }
    arch::end_multiplies();
  }
};

}  // namespace lacuna::hopper
