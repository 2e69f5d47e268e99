// The order of a wave's instructions in one stage. Time is counted in slots, one for each matrix instruction.
//
// A step of K goes through the wave's tile by quadrants: upper left, lower left, upper right, lower right. In the last
// one, the upper rows of A and the left columns of B are finished, and their registers take the next step's. So the
// matrix cores never wait for LDS, and no operand needs a second set of registers.
//
//   slots     |  quadrant 1  |  quadrant 2  |  quadrant 3  |  quadrant 4  |
//   LDS reads |==== this stage ====|                       |== the next ==|
//   LDS stores                       |=== the next stage ==|
//   barriers                      drained                filled
//
// With a second stage of LDS, stores need not await `drained`. Loads straight into LDS refill a stage after `filled`.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "common/host_device.hpp"

namespace lacuna::paced {

// Within a slot, events keep this order.
enum class Action : uint8_t { read, drained, store, filled, read_ahead, load };

struct Event {
  int slot = 0;  // of the matrix instruction that follows it
  Action action = {};
  int index = 0;  // of a read: the rows of A come first, and then the columns of B
  int step = 0;
  bool leads = true;  // it serves a later stage, so it also runs before a tile's first
};

struct Multiply {
  int i;
  int j;
  int call;
};

template <class Layout, class Feed, int Stages>
class Timetable {
  static constexpr int down = Layout::down;
  static constexpr int across = Layout::across;
  static constexpr int calls = Layout::Matrix::calls;
  static constexpr int per_step = down * across * calls;
  static constexpr int quadrant = per_step / 4;
  static constexpr int barriers = Stages == 1 ? 2 : 1;

 public:
  static constexpr int slots = Layout::steps * per_step;
  using Events = std::array<Event, Layout::steps*(down + across) + Feed::stores + Feed::loads + barriers>;

  LACUNA_HOST_DEVICE static constexpr Multiply multiply_at(int slot) {
    const int corner = slot / quadrant % 4;
    const int within = slot % quadrant;
    constexpr int rows = down / 2;
    return {corner % 2 * rows + within % rows, corner / 2 * (across / 2) + within / (rows * calls),
            within / rows % calls};
  }

  static constexpr Events events() {
    Timetable table;
    const int last_read = table.add_reads();
    table.add({filled, Action::filled});
    if constexpr (Layout::is_direct) {
      table.add_direct_loads();
    } else {
      const int first_store = Stages == 1 ? std::min(last_read + margin, filled) : 0;
      if (Stages == 1) table.add({first_store, Action::drained});
      table.add_copies(first_store, Stages == 1 ? std::max(filled - margin, first_store) : slots / 2);
    }
    std::ranges::sort(table.events_, {},
                      [](const Event& event) { return std::tuple(event.slot, event.action, event.step, event.index); });
    return table.events_;
  }

 private:
  static constexpr int filled = slots - quadrant;
  static constexpr int margin = std::max(quadrant / 6, 1);  // for an access to LDS to end before a barrier awaits it

  constexpr void add(const Event& event) { events_.at(count_++) = event; }

  static constexpr bool uses(int slot, int operand) {
    return multiply_at(slot).i == operand || down + multiply_at(slot).j == operand;
  }

  // In the order of their first use, and evenly by their bytes. Returns the slot of the last.
  constexpr int add_reads() {
    constexpr double a_chunks = Layout::has_positions ? 1.25 : 2;
    constexpr double per_chunk = 2.5 * quadrant / (down * a_chunks + across * 2);
    int slot = 0;
    for (int step = 0; step < Layout::steps; ++step) {
      std::array<bool, down + across> is_read{};
      double time = -quadrant;
      for (int use = 0; use < per_step; ++use) {
        for (const int operand : {down + multiply_at(use).j, multiply_at(use).i}) {
          if (std::exchange(is_read[operand], true)) continue;
          int last_use = per_step - 1;
          while (!uses(last_use, operand)) --last_use;
          time = std::max<double>(time, last_use + 1 - per_step);
          slot = step * per_step + std::min(static_cast<int>(time + per_step) - per_step, use);
          add({(slot + slots) % slots, slot < 0 ? Action::read_ahead : Action::read, operand, step, slot < 0});
          time += per_chunk * (operand < down ? a_chunks : 2);
        }
      }
    }
    return slot;
  }

  // Each load follows the store that frees its registers, but no faster than the path from L2 takes them.
  constexpr void add_copies(int first_slot, int last_slot) {
    const auto slot_of = [&](int store) { return first_slot + (last_slot - first_slot) * store / (Feed::stores - 1); };
    for (int store = 0; store < Feed::stores; ++store) add({slot_of(store), Action::store, store});
    const int gap = std::max(slots / 2 / Feed::loads, 1);
    for (int load = 0, slot = -gap; load < Feed::loads; ++load) {
      slot = std::min(std::max(slot + gap, slot_of(Feed::stores_before(load) - 1) + 1), slots);
      add({slot, Action::load, load});
    }
  }

  // With only two stages they are wanted a stage later, and so go sooner.
  constexpr void add_direct_loads() {
    constexpr int span = (Stages > 2 ? 3 : 2) * quadrant;
    for (int load = 0; load < Feed::loads; ++load) {
      const int slot = filled + 1 + load * span / Feed::loads;
      add({slot % slots, Action::load, load, 0, slot < slots});
    }
  }

  Events events_ = {};
  size_t count_ = 0;
};

}  // namespace lacuna::paced
