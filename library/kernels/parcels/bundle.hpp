// A block's work on a bundle. Each group of lanes walks one parcel, and its loads of B stay in flight across the ends
// of rows, however short those are.
#pragma once

#include "arch/bits.hpp"
#include "kernels/parcels/operands.hpp"

namespace lacuna::parcels {

template <Operands Kind, int Pieces>
class BundleWalk {
  using Sums = PieceSums<Kind>;
  static constexpr int piece_distance = parcel_lanes * piece_bytes;
  static constexpr int in_flight = parcel_lanes / Pieces;  // steps

 public:
  struct Memory {
    alignas(chunk_bytes) Sums parts[Pieces][team_threads];
    uint32_t flags[bundle_parcels + 4];
  };

  LACUNA_DEVICE BundleWalk(const Arguments& arguments, uint32_t bundle, uint32_t tile)
      : all_(arguments),
        number_(bundle * bundle_parcels + threadIdx.x / parcel_lanes),
        lane_(threadIdx.x % parcel_lanes),
        byte_(tile * Pieces * piece_distance + lane_ * piece_bytes) {}

  LACUNA_DEVICE void multiply(Memory& memory) {
    arch::wait_for_earlier_kernels();
    // Parcels are so alike that their entries can be asked for before they have said where those are.
    const auto guess = static_cast<uint32_t>(static_cast<float>(number_) * all_.entries_per_parcel);
    if (lane_ == 0) Entry<Kind>::prefetch(all_, std::min(guess, all_.last_entry));
    const auto parcel = arch::load_global<Parcel>(reinterpret_cast<const std::byte*>(all_.parcels + number_));

    const uint32_t inside = Pieces > 1 || byte_ < all_.row_bytes ? ~0U : 0;
    b_ = arch::in_register(all_.b + byte_);
    d_ = all_.d + (uint64_t{parcel.row_and_flags % Parcel::is_open} * all_.d_row_bytes + byte_);
    walk(parcel, inside);
    finish_open_row(parcel.row_and_flags & inside, memory);
  }

 private:
  // In each round, a lane reads the entry of one step for its whole group.
  LACUNA_DEVICE void walk(const Parcel& parcel, uint32_t inside) {
    const auto below = [](uint32_t bits, int step) { return arch::count_bits(bits & ((1U << step) - 1)); };
    const auto entry_at = [&](int step) {
      return Entry<Kind>(all_, parcel.first_entry + below(parcel.takes, step % 32),
                         (step < 32) & (parcel.takes >> step % 32 & 1));
    };
    Entry<Kind> entry = entry_at(lane_);
    LACUNA_ROLLED
    for (int first = 0; first < all_.steps; first += parcel_lanes) {
      const int own = first + lane_;
      const bool takes = (parcel.takes >> own & 1) != 0;
      const uint32_t column = entry.column(all_);
      const float value = takes ? entry.value(all_) : 0;
      if (takes && !entry.is_sound(all_))
        report_bad_row(all_.bad_row, 0, parcel.row_and_flags % Parcel::is_open + below(parcel.ends, own));
      LACUNA_UNROLL
      for (int step = 0; step < parcel_lanes; step += in_flight) {
        take_steps(step, column, value, (parcel.takes & inside) >> first, (parcel.ends & inside) >> first, [&] {
          if (step == 0 && (!arch::predicates_loads || first + parcel_lanes < all_.steps))
            entry = entry_at(own + parcel_lanes);
        });
      }
    }
  }

  template <class Meanwhile>
  LACUNA_DEVICE void take_steps(int first, uint32_t column, float value, uint32_t takes, uint32_t ends,
                                Meanwhile meanwhile) {
    const auto has = [&](uint32_t bits, int i) { return (bits >> (first + i) & 1) != 0; };
    Chunk loaded[in_flight][Pieces];
    LACUNA_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      const std::byte* row = arch::nth(b_, arch::of_group_lane<parcel_lanes>(column, first + i), all_.b_row_bytes);
      LACUNA_UNROLL
      for (int piece = 0; piece < Pieces; ++piece)
        Sums::load(loaded[i][piece], row + piece * piece_distance, has(takes, i));
    }
    meanwhile();
    arch::keep_order();
    LACUNA_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      const auto factor = bits_as<float>(arch::of_group_lane<parcel_lanes>(bits_as<uint32_t>(value), first + i));
      LACUNA_UNROLL
      for (int piece = 0; piece < Pieces; ++piece) sums_[piece].add_product(factor, loaded[i][piece], has(takes, i));
      if (has(ends, i)) end_row();
    }
  }

  LACUNA_DEVICE void end_row() {
    LACUNA_UNROLL
    for (int piece = 0; piece < Pieces; ++piece) {
      sums_[piece].store(d_ + piece * piece_distance, all_.alpha);
      sums_[piece] = {};
    }
    d_ += all_.d_row_bytes;
  }

  // The parts are added in their order, so that the bits repeat.
  LACUNA_DEVICE void finish_open_row(uint32_t flags, Memory& memory) {
    const unsigned thread = threadIdx.x;
    if ((flags & Parcel::continues) != 0) {
      LACUNA_UNROLL
      for (int piece = 0; piece < Pieces; ++piece) memory.parts[piece][thread] = sums_[piece];
    }
    if (lane_ == 0) memory.flags[thread / parcel_lanes] = flags;
    if (thread == 0) memory.flags[bundle_parcels] = 0;
    arch::lds_barrier();
    if ((flags & Parcel::is_open) == 0) return;
    LACUNA_ROLLED
    for (unsigned other = thread + parcel_lanes; (memory.flags[other / parcel_lanes] & Parcel::continues) != 0;
         other += parcel_lanes) {
      LACUNA_UNROLL
      for (int piece = 0; piece < Pieces; ++piece) sums_[piece].add(memory.parts[piece][other]);
    }
    end_row();
  }

  const Arguments& all_;
  uint32_t number_;  // of the parcel
  int lane_;
  uint32_t byte_;  // in a row, of the lane's first piece
  const std::byte* b_ = nullptr;
  std::byte* d_ = nullptr;  // in the current row
  Sums sums_[Pieces] = {};
};

}  // namespace lacuna::parcels
