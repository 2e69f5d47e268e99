// One warpgroup's share of a tile, and the main loop that makes its sums.
#pragma once

#include "kernels/hopper/pipeline.hpp"
#include "kernels/hopper/sums.hpp"

namespace lacuna::hopper {

template <class C>
class WarpgroupTile : public Sums<C, C::m / C::waves_m / 64> {
  using Base = Sums<C, C::m / C::waves_m / 64>;

 public:
  using Base::bands;
  static constexpr int rows = 64 * bands;

  // The pipeline is at its start.
  LACUNA_DEVICE WarpgroupTile(const Pipeline<C>& pipeline, int first_row, bool is_paired)
      : values_(pipeline.stages.buffer() + first_row * L::values_line_bytes),
        b_(pipeline.stages.buffer() + C::a_tile_bytes, C::b_along_k ? chunk_bytes : L::panel_bytes),
        own_row_(first_row + Base::row_of(threadIdx.x, 0)),
        releases_(threadIdx.x % 32 < (is_paired ? 2 : 1)),
        release_distance_(is_paired ? arch::distance_to_block(pipeline.barriers, threadIdx.x % 2) : 0) {}

  // Their total is quicker to judge than each. If it alone overflows, that costs only time.
  [[nodiscard]] LACUNA_DEVICE bool are_finite() const {
    float totals[4] = {};
    LACUNA_UNROLL
    for (int i = 0; i < bands * C::n / 2; ++i) totals[i % 4] += this->sum(i / (C::n / 2), i % (C::n / 2));
    return is_finite(totals[0] + totals[1] + (totals[2] + totals[3]));
  }

  // all_issued() is called as soon as the matrix cores may take other work.
  template <class Callback>
  LACUNA_DEVICE void multiply(Pipeline<C>& pipeline, uint32_t k_tiles, Callback all_issued) {
    auto& stages = pipeline.stages;
    uint32_t done = 0;
    arch::Barrier held = {};
    const auto next_stage = [&](Positions& positions, auto half) {
      [[maybe_unused]] const uint32_t unit = done % L::tiles_per_span / L::tiles_per_unit;
      stages.wait_until_full();
      if constexpr (C::is_2_4 && half() == 0) read_positions({pipeline.spans.buffer()}, unit, positions);
      multiply_stage<half()>(stages.offset_in_chunks(), positions);
      if constexpr (C::is_2_4 && half() == 0) {
        const bool ends_span = unit + 1 == L::span_bytes / chunk_bytes || done + L::tiles_per_unit >= k_tiles;
        release(pipeline.spans.empty(), ends_span);
        pipeline.spans.advance(ends_span);
      }
      const arch::Barrier current = stages.empty();
      stages.advance();
      arch::wait_until_multiplying<runs_ahead ? 1 : 0>();
      release(runs_ahead ? held : current, !runs_ahead || done > 0);
      held = current;
      return ++done < k_tiles;
    };
    const auto next_unit = [&](Positions& positions) {
      if (!next_stage(positions, std::integral_constant<int, 0>())) return false;
      if constexpr (C::is_2_4 && L::tiles_per_unit == 2) return next_stage(positions, std::integral_constant<int, 1>());
      return true;
    };
    // An instruction in flight still reads its positions, so running ahead takes two sets of them.
    Positions even = {};
    Positions odd = {};
    LACUNA_ROLLED
    while (next_unit(even) && (!runs_ahead || !C::is_2_4 || next_unit(odd))) {
    }
    all_issued();
    if constexpr (runs_ahead) {
      arch::wait_until_multiplying<0>();
      release(held, true);
    }
    this->pin();
  }

 protected:
  using L = Layout<C>;
  using Positions = uint32_t[bands][2];

  // Issuing a stage before the last has ended closes the gaps between them, but keeps a stage longer. Two warpgroups
  // with long stages close each other's gaps, and have no stage to spare.
  static constexpr bool runs_ahead = !Base::promotes && (C::waves_m == 1 || !C::is_2_4 || C::stage_bytes < (32 << 10));
  static constexpr int steps = C::k * C::multiplied / Base::step_bytes;

  // One lane of each wave tells each block that feeds the buffer.
  LACUNA_DEVICE void release(arch::Barrier empty, bool condition) const {
    arch::Barrier{empty.address + release_distance_}.arrive_if(releases_ && condition);
  }

  LACUNA_DEVICE void read_positions(const typename L::Positions& span, int unit, Positions& positions) const {
    LACUNA_UNROLL
    for (int band = 0; band < bands; ++band) {
      const std::byte* chunk = span.at(own_row_, chunk_bytes * unit) + 64 * band * L::span_bytes;
      hopper::read_positions<C>(chunk, 8 * L::span_bytes, positions[band]);
    }
  }

  // Half says which 64 of its unit's K a stage that short begins with.
  template <int Half>
  LACUNA_DEVICE void multiply_stage(uint32_t stage, const Positions& positions) {
    this->template add_steps<steps>([&](typename Base::Band& acc, int band, int step, bool adds) {
      const int along = step * Base::step_bytes;
      const int a_bytes = C::a_along_k ? step * 32 : along / C::multiplied * L::values_line_bytes;
      const int b_bytes =
          C::b_along_k ? along / 128 * L::panel_bytes + along % 128 : along / C::multiplied * L::panel_line_bytes;
      const uint64_t band_a = values_.at(stage + (band * 64 * L::values_line_bytes + a_bytes) / chunk_bytes);
      const uint64_t step_b = b_.at(stage + b_bytes / chunk_bytes);
      const auto multiply = [&](auto pair) {
        arch::multiply_warpgroup<C::operands, C::is_2_4, C::n, C::a_along_k, C::b_along_k, pair()>(
            acc, band_a, step_b, positions[band][step % 2], adds);
      };
      if (step < 2 || !C::is_2_4) {
        multiply(std::integral_constant<int, Half>());
      } else if constexpr (steps > 2 && C::is_2_4) {
        multiply(std::integral_constant<int, 1>());
      }
    });
  }

  arch::MatrixDescriptor<L::values_line_bytes> values_;
  arch::MatrixDescriptor<L::panel_line_bytes> b_;
  int own_row_;
  bool releases_;
  uint32_t release_distance_;
};

}  // namespace lacuna::hopper
