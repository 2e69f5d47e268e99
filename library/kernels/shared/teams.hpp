// A block's threads as teams, for the kernels that work on the vector units. A team is groups of lanes: the lanes take
// different columns, and the groups different terms, whose sums they add in a fixed order.
#pragma once

#include <bit>

#include "kernels/memory.hpp"
#include "kernels/shared/split_k.hpp"

namespace lacuna {

template <class Accumulators>
class Teams {
 public:
  struct alignas(chunk_bytes) Slot {
    Accumulators acc;
  };
  struct Memory {
    Slot slots[team_threads];
    int flag;
  };

  // The count is rounded up to a power of two.
  LACUNA_DEVICE Teams(int count, int lane_bits, Memory& memory)
      : memory_(&memory),
        thread_(arch::fresh_thread_index()),
        lane_bits_(lane_bits),
        team_bits_(count == 1 ? 0 : 32 - __builtin_clz(count - 1)),
        group_bits_(thread_bits - lane_bits - team_bits_) {}

  [[nodiscard]] LACUNA_DEVICE int team_bits() const { return team_bits_; }
  [[nodiscard]] LACUNA_DEVICE int team() const { return thread_ >> (thread_bits - team_bits_); }
  [[nodiscard]] LACUNA_DEVICE int groups() const { return 1 << group_bits_; }
  [[nodiscard]] LACUNA_DEVICE int group() const { return thread_ >> lane_bits_ & (groups() - 1); }
  [[nodiscard]] LACUNA_DEVICE int lane() const { return thread_ & ((1 << lane_bits_) - 1); }

  // Leaves each team's total in its first group.
  LACUNA_DEVICE void add_up(Accumulators& acc) const {
    constexpr int radix = 4;
    LACUNA_ROLLED
    for (int apart = 1; apart < groups(); apart *= radix) {
      if ((group() & (apart - 1)) == 0) memory_->slots[thread_].acc = acc;
      __syncthreads();
      if ((group() & (radix * apart - 1)) != 0) continue;
      const auto other = [&](int i) { return memory_->slots[thread_ + (i * apart << lane_bits_)].acc; };
      acc.add(other(1));
      if (2 * apart == groups()) return;
      acc.add(other(2));
      acc.add(other(3));
    }
  }

  // The totals are one of several blocks' parts. Whether this block was the last to be done; its first groups then have
  // the whole. place_of(part) says where in the workspace a part lies, in units of one block's totals.
  template <class PlaceOf>
  [[nodiscard]] LACUNA_DEVICE bool gathers(Accumulators& acc, int own, int parts, PlaceOf place_of, uint32_t counter,
                                           std::byte* const& workspace) const {
    const auto acc_of = [&](int part) -> Accumulators& {
      const uint32_t line = (place_of(part) << team_bits_) + team();
      return reinterpret_cast<Slot*>(workspace + counter_bytes)[(line << lane_bits_) + lane()].acc;
    };
    if (group() == 0) acc_of(own) = acc;
    if (!arrives_last(
            workspace, counter, parts, reinterpret_cast<std::byte*>(&memory_->flag), [&] { return thread_ == 0; },
            [] { __syncthreads(); })) {
      return false;
    }
    acc = {};
    for (int part = group(); part < parts; part += groups()) acc.add(acc_of(part));
    add_up(acc);
    return true;
  }

 private:
  static constexpr int thread_bits = std::bit_width(team_threads - 1U);

  Memory* memory_;
  int thread_;
  int lane_bits_;
  int team_bits_;
  int group_bits_;
};

}  // namespace lacuna
