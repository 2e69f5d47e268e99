// A warpgroup's way through the stages. A narrow tile's instructions are so short that this loop's own set the pace.
#pragma once

#include "arch/bits.hpp"
#include "kernels/burst/arguments.hpp"
#include "kernels/hopper/sums.hpp"

namespace lacuna::burst {

template <class C>
using Sums = hopper::Sums<C, 1>;

template <class C>
class MainLoop {
 public:
  LACUNA_DEVICE MainLoop(const Arguments& arguments, const Share& share, std::byte* memory, unsigned wave)
      : loads_(arguments.loads),
        share_(share),
        memory_(memory),
        barriers_(memory),
        values_(memory + stages_offset(C::n, loads_.waves) + loads_.b_bytes + wave / 4 * 64 * line_bytes),
        b_(memory + stages_offset(C::n, loads_.waves), C::b_along_k ? chunk_bytes : P::bytes(loads_)),
        to_second_row_(8 * arguments.positions_pitch),
        first_positions_(loads_.positions_offset + (16 * wave + threadIdx.x % 32 / 4) * arguments.positions_pitch),
        releases_(share.wraps && threadIdx.x % 32 == 0),
        runs_ahead_(!Sums<C>::promotes && (!share.wraps || loads_.waves == 4)),
        positions_(first_positions_),
        full_(barriers_.full(0)),
        held_(barriers_.spare()) {}

  // An instruction in flight still reads its positions, so stages take turns at sets of them.
  LACUNA_DEVICE void multiply(Sums<C>& sums) {
    if (uint32_t stages = share_.k / C::k; stages != 0) {
      Positions even = {};
      Positions odd = {};
      const auto next = [&](Positions& positions) {
        add_stage(sums, positions);
        return --stages != 0;
      };
      LACUNA_ROLLED
      while (next(even) && (!C::is_2_4 || Sums<C>::promotes || next(odd))) {
      }
    }
    if (const uint32_t steps = share_.k % C::k / P::step_k; steps != 0) add_last_steps(sums, steps);
    arch::wait_until_multiplying<0>();
    sums.pin();
  }

 private:
  using P = Panels<C>;
  static constexpr int units = ceil_div(C::k, 128);  // whose positions are a chunk of each row
  using Positions = uint32_t[units][2];

  // The bookkeeping comes first, where it runs while the positions are being read.
  LACUNA_DEVICE void add_stage(Sums<C>& sums, Positions& positions) {
    begin_stage(positions);
    const uint32_t stage = stage_;
    const arch::Barrier done = runs_ahead_ ? held_ : Barriers::empty(full_);
    held_ = Barriers::empty(full_);
    advance();
    if constexpr (Sums<C>::promotes) {
      add_steps<0, stage_steps / units>(sums, stage, positions);
      if constexpr (units > 1) add_steps<2, 2>(sums, stage, positions);
    } else {
      add_steps<0, stage_steps>(sums, stage, positions);
      arch::wait_until_multiplying<1>();
      if (!runs_ahead_) arch::wait_until_multiplying<0>();
    }
    done.arrive_if(releases_);
  }

  LACUNA_DEVICE void advance() {
    full_.address += Barriers::pair_bytes;
    stage_ += loads_.stage_bytes / chunk_bytes;
    positions_ += units * chunk_bytes;
    if (full_.address == barriers_.full(loads_.lap_k / C::k).address) {
      full_ = barriers_.full(0);
      stage_ = 0;
      parity_ ^= 1;
      positions_ = first_positions_ + parity_ * loads_.positions_bytes;
    }
  }

  LACUNA_DEVICE void add_last_steps(Sums<C>& sums, uint32_t steps) {
    Positions positions = {};
    begin_stage(positions);
    add_steps<0, 1>(sums, stage_, positions);
    if (steps > 1) add_steps<1, 1>(sums, stage_, positions);
    if (steps > 2) add_steps<2, 1>(sums, stage_, positions);
  }

  LACUNA_DEVICE void begin_stage(Positions& positions) {
    full_.wait(parity_);
    if constexpr (C::is_2_4) {
      LACUNA_UNROLL
      for (int unit = 0; unit < units; ++unit)
        hopper::read_positions<C>(memory_ + positions_ + unit * chunk_bytes, to_second_row_, positions[unit]);
    }
  }

  template <int First, int Count>
  LACUNA_DEVICE void add_steps(Sums<C>& sums, uint32_t stage, const Positions& positions) const {
    sums.template add_steps<Count>([&](typename Sums<C>::Band& acc, int /*band*/, int later, bool adds) {
      const int step = First + later;
      const int along = step * Sums<C>::step_bytes;
      const int a_bytes = C::a_along_k ? step * line_bytes / stage_steps : step * P::step_k * line_bytes;
      const uint32_t b_chunks =
          C::b_along_k ? along / line_bytes * (P::bytes(loads_) / chunk_bytes) + along % line_bytes / chunk_bytes
                       : step * P::step_k * P::line_bytes / chunk_bytes;
      const auto multiply = [&](auto pair) {
        arch::multiply_warpgroup<C::operands, C::is_2_4, C::n, C::a_along_k, C::b_along_k, pair()>(
            acc, values_.at(stage + a_bytes / chunk_bytes), b_.at(stage + b_chunks),
            positions[step / 2 % units][step % 2], adds);
      };
      constexpr int second_pair = C::is_2_4 && units == 1 ? 1 : 0;
      step < 2 ? multiply(std::integral_constant<int, 0>()) : multiply(std::integral_constant<int, second_pair>());
    });
  }

  const Loads& loads_;
  const Share& share_;
  std::byte* memory_;
  Barriers barriers_;
  arch::MatrixDescriptor<line_bytes> values_;
  arch::MatrixDescriptor<P::line_bytes> b_;
  uint32_t to_second_row_;
  uint32_t first_positions_;
  bool releases_;
  // Issuing a stage before the last has ended closes the gap between them, but keeps a stage longer. Two warpgroups
  // close each other's gaps, and have no stage to spare.
  bool runs_ahead_;
  // Of the next stage.
  uint32_t positions_;
  uint32_t stage_ = 0;  // in chunks
  uint32_t parity_ = 0;
  arch::Barrier full_;
  arch::Barrier held_;  // of the stage that is still being multiplied
};

}  // namespace lacuna::burst
