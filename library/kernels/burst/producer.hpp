// Fills a block's stages by TMA.
#pragma once

#include "arch/nvidia/wgmma.hpp"
#include "kernels/burst/arguments.hpp"

namespace lacuna::burst {

template <class C>
class Producer {
 public:
  LACUNA_DEVICE Producer(const Arguments& arguments, const Share& share, std::byte* memory)
      : arguments_(arguments), loads_(arguments.loads), share_(share), memory_(memory) {}

  // By a whole wave. The others learn at the block's first barrier that these are ready.
  LACUNA_DEVICE void prepare_barriers() const {
    const Barriers barriers(memory_);
    if (arch::elect_one()) {
      // All that there is room for: a loop over those in use would pay a fence for each.
      LACUNA_UNROLL
      for (int i = 0; i < most_stages; ++i) barriers.full(i).initialise(1);
      if (share_.wraps) {
        LACUNA_UNROLL
        for (int i = -1; i < most_stages; ++i) Barriers::empty(barriers.full(i)).initialise(loads_.waves);
      }
    }
    arch::pass_barrier(0, loads_.threads());
  }

  // By one thread. From the second lap on, the positions for a whole lap arrive with its first stage.
  LACUNA_DEVICE void load() const {
    const uint32_t base = arch::shared_address(memory_);
    const uint32_t end = share_.first_k + share_.k;
    uint32_t k = share_.first_k;
    uint32_t lap = 0;
    arch::wait_for_earlier_kernels();
    LACUNA_ROLLED
    do {
      const uint32_t lap_end = min(k + loads_.lap_k, end);
      uint32_t stage = base + stages_offset(C::n, loads_.waves);
      uint32_t positions_bytes = C::is_2_4 && lap != 0 ? loads_.positions_bytes : 0;
      arch::Barrier full = Barriers(memory_).full(0);
      LACUNA_ROLLED
      do {
        if (lap != 0) Barriers::empty(full).wait(~lap % 2);
        if (k + C::k <= end) {
          full.arrive_expecting(stage_steps * loads_.step_bytes + positions_bytes);
          load_stage(stage, k, stage_steps, arguments_.values, arguments_.b, full);
        } else {
          const uint32_t steps = (end - k) / P::step_k;
          full.arrive_expecting(steps * loads_.step_bytes + positions_bytes);
          load_stage(stage, k, steps, arguments_.last_values, arguments_.last_b, full);
        }
        if (positions_bytes != 0) {
          const uint32_t to = base + loads_.positions_offset + lap % 2 * positions_bytes;
          arch::load_box(to, arguments_.positions, origin(true, k / 8, share_.row, loads_.a_items), full);
        }
        positions_bytes = 0;
        k += C::k;
        stage += loads_.stage_bytes;
        full.address += Barriers::pair_bytes;
      } while (k < lap_end);
      ++lap;
    } while (k < end);
  }

 private:
  using P = Panels<C>;

  [[nodiscard]] LACUNA_DEVICE arch::BoxOrigin origin(bool along_k, uint32_t k, uint32_t across, uint32_t items) const {
    return {static_cast<int>(along_k ? k : across), static_cast<int>(along_k ? across : k),
            static_cast<int>(share_.item * items)};
  }

  // The two maps are for the boxes in which the stage ends.
  LACUNA_DEVICE void load_stage(uint32_t stage, uint32_t k, uint32_t steps, const arch::TensorMap& values,
                                const arch::TensorMap& b, arch::Barrier full) const {
    const auto load_panel = [&](int panel, const arch::TensorMap& map) {
      const int along = panel * P::elements;
      arch::load_box(stage + panel * P::bytes(loads_), map,
                     C::b_along_k ? origin(true, k + along, share_.col, loads_.b_items)
                                  : origin(false, k, share_.col + along, loads_.b_items),
                     full);
    };
    if constexpr (!C::b_along_k || P::count == 1) {
      LACUNA_UNROLL
      for (int panel = 0; panel < P::count; ++panel) load_panel(panel, b);
    } else if (steps > stage_steps / 2) {
      load_panel(0, arguments_.b);
      load_panel(1, b);
    } else {
      load_panel(0, b);
    }
    const auto load_values = [&](int row) {
      arch::load_box(stage + loads_.b_bytes + row * line_bytes, values,
                     origin(C::a_along_k, C::is_2_4 ? k / 2 : k, share_.row + row, loads_.a_items), full);
    };
    load_values(0);
    if (!C::a_along_k && loads_.rows > 64) load_values(64);
  }

  const Arguments& arguments_;
  const Loads& loads_;
  const Share& share_;
  std::byte* memory_;
};

}  // namespace lacuna::burst
