// What one compute unit, as the runtime counts them, can do in a clock. AMD's figures are from its documents alone.
#pragma once

#include "select/device_traits.hpp"

namespace lacuna {

struct ChipRates {
  int shared_bytes;       // 0 where the device says
  double products;        // of 2:4 f16 by f16, counted densely
  double dense_products;  // of f16
  double eight_bit_gain;  // over those two
  double f32_products;    // a complex product is four
  double f64_products;
  double shared_per_clock;  // bytes
  double cache_per_clock;   // bytes from L2
};

constexpr ChipRates rates_of(Chip chip) {
  switch (chip) {
    case Chip::gfx90a:
      return {64 << 10, 512, 512, 1, 128, 128, 128, 64};
    case Chip::gfx942:
      return {64 << 10, 2048, 1024, 2, 128, 128, 128, 64};
    case Chip::gfx950:
      return {160 << 10, 4096, 2048, 2, 128, 64, 256, 64};
    case Chip::gfx1100:  // a unit of RDNA is a pair of what AMD's data sheets count
      return {128 << 10, 512, 512, 1, 128, 4, 256, 64};
    case Chip::gfx12:
      return {128 << 10, 2048, 1024, 2, 128, 4, 256, 64};
    case Chip::sm80:
      return {0, 2048, 1024, 2, 64, 32, 128, 64};
    default:
      return {0, 4096, 2048, 2, 128, 64, 128, 64};
  }
}

}  // namespace lacuna
