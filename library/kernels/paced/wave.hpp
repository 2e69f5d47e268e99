// One wave's way through the timetable.
#pragma once

#include "arch/hints.hpp"
#include "kernels/paced/feed.hpp"
#include "kernels/paced/sums.hpp"
#include "kernels/paced/timetable.hpp"

namespace lacuna::paced {

template <class C>
class Wave {
  using L = Layout<C>;
  using Matrix = typename L::Matrix;
  using Table = Timetable<L, Feed<C>, C::stages>;
  static constexpr typename Table::Events events = Table::events();

 public:
  LACUNA_DEVICE Wave(Sums<C>& sums, Feed<C>& feed, std::byte* memory) : sums_(&sums), feed_(&feed), memory_(memory) {}

  // It returns with all of LDS free.
  LACUNA_DEVICE void add_stages(int stages) {
    constexpr auto all = std::make_index_sequence<events.size()>();
    run<false>(all);
    LACUNA_ROLLED
    do {
      run<true>(all);
    } while (--stages > 0);
    if constexpr (L::is_direct) arch::await_loads_but<0>();
    arch::lds_barrier();
  }

 private:
  // Without the multiplies, this is the part of the stage before the first that fills the pipeline.
  template <bool Multiplies, size_t... Index>
  LACUNA_DEVICE void run(std::index_sequence<Index...> /*all*/) {
    (run_until<Multiplies, Index>(), ...);
    if constexpr (Multiplies) multiply<events.back().slot, Table::slots>();
  }

  template <bool Multiplies, size_t Index>
  LACUNA_DEVICE void run_until() {
    constexpr Event event = events[Index];
    if constexpr (Multiplies) multiply<Index == 0 ? 0 : events[Index - 1].slot, event.slot>();
    if constexpr (Multiplies || event.leads) {
      perform<event.action, event.index, event.step>();
      arch::keep_order();
    }
  }

  template <Action What, int Index, int Step>
  LACUNA_DEVICE void perform() {
    if constexpr (What == Action::store) {
      feed_->template store<Index>(thread_, memory_ + writing_);
    } else if constexpr (What == Action::load) {
      feed_->template load<Index>(thread_, memory_ + writing_);
    } else if constexpr (What == Action::drained) {
      arch::lds_barrier();
    } else if constexpr (What == Action::filled) {
      if constexpr (L::is_direct) arch::await_loads_but<(C::stages - 2) * Feed<C>::loads>();
      arch::lds_barrier();
      writing_ = reading_;
      reading_ = reading_ == last_stage ? 0 : reading_ + C::stage_bytes;
    } else if constexpr (Index < L::down) {
      a_[Index] = L::read_a(memory_ + reading_, typename L::Lane(thread_), Index, Step);
    } else {
      b_[Index - L::down] = L::read_b(memory_ + reading_, typename L::Lane(thread_), Index - L::down, Step);
    }
  }

  template <int First, int End>
  LACUNA_DEVICE void multiply() {
    LACUNA_UNROLL
    for (int slot = First; slot < End; ++slot) {
      const auto [i, j, call] = Table::multiply_at(slot);
      Matrix::multiply(call, a_[i], b_[j], sums_->acc[i][j]);
    }
    arch::keep_order();
  }

  static constexpr int last_stage = (C::stages - 1) * C::stage_bytes;

  Sums<C>* sums_;
  Feed<C>* feed_;
  std::byte* memory_;
  unsigned thread_ = arch::fresh_thread_index() % C::threads;
  int reading_ = last_stage;
  int writing_ = 0;
  typename Matrix::A a_[L::down];
  typename Matrix::B b_[L::across];
};

}  // namespace lacuna::paced
