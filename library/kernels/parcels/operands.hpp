// How a lane reads entries and pieces of B, and sums and stores their products.
#pragma once

#include "arch/hints.hpp"
#include "arch/slices.hpp"
#include "kernels/operands/numbers.hpp"
#include "kernels/parcels/catalog.hpp"
#include "kernels/shared/bad_rows.hpp"
#include "kernels/shared/scheduler.hpp"
#include "kernels/shared/split_k.hpp"

namespace lacuna::parcels {

// A small product is over in the time of a few loads, so these are few: each 64 bytes of them cost a wait.
struct Arguments {
  const Parcel* parcels;
  uint32_t first_block;
  uint32_t long_blocks;
  Divisor inner;  // the tiles or the bundles, whichever go first
  bool goes_tile_by_tile;
  bool has_chiplets;
  bool has_f32_values;
  uint8_t steps;
  const std::byte* indices;
  const std::byte* values;  // null if all are ones
  uint32_t index_bytes;
  uint32_t base;
  float entries_per_parcel;
  uint32_t last_entry;
  const std::byte* b;
  std::byte* d;
  uint32_t b_row_bytes;
  uint32_t d_row_bytes;
  uint32_t row_bytes;  // of the N columns
  uint32_t k;
  float alpha;
  int long_lane_bits;
  Divisor long_tiles;
  const LongRow* long_rows;
  BadRow* bad_row;
};

// As loaded: to compute anything from it would await the loads.
template <Operands Kind>
class Entry {
 public:
  Entry() = default;

  LACUNA_DEVICE Entry(const Arguments& all, uint32_t number, bool exists) {
    const std::byte* index = arch::nth(all.indices, number, all.index_bytes);
    const bool has_value = exists & (all.values != nullptr);
    low_ = arch::load_or_zero<4>(index, exists).word[0];
    high_ = arch::load_or_zero<4>(index + 4, exists & (all.index_bytes == 8)).word[0];
    f32_ = arch::load_or_zero<4>(arch::nth(all.values, number, 4), has_value & is_f32(all)).word[0];
    if constexpr (Kind != Operands::f32)
      narrow_ = arch::load_or_zero<2>(arch::nth(all.values, number, 2), has_value & !is_f32(all)).word[0];
  }

  LACUNA_DEVICE static void prefetch(const Arguments& all, uint32_t number) {
    arch::prefetch_to_cache(arch::nth(all.indices, number, all.index_bytes));
    if (all.values != nullptr) arch::prefetch_to_cache(arch::nth(all.values, number, is_f32(all) ? 4 : 2));
  }

  // Optimising has checked the indices, but the caller may have written them since.
  [[nodiscard]] LACUNA_DEVICE bool is_sound(const Arguments& all) const {
    return (uint64_t{high_} << 32 | low_) - all.base < all.k;
  }
  [[nodiscard]] LACUNA_DEVICE uint32_t column(const Arguments& all) const {
    return is_sound(all) ? low_ - all.base : 0;
  }

  [[nodiscard]] LACUNA_DEVICE float value(const Arguments& all) const {
    auto stored = bits_as<float>(f32_);
    if constexpr (Kind != Operands::f32) stored = is_f32(all) ? stored : Numbers<Kind>::value_of(narrow_, {});
    if (all.values == nullptr) stored = 1;
    return is_sound(all) ? stored : NAN;
  }

 private:
  LACUNA_DEVICE static bool is_f32(const Arguments& all) { return Kind == Operands::f32 || all.has_f32_values; }

  uint32_t low_;
  uint32_t high_;
  uint32_t f32_;
  uint32_t narrow_;
};

// Of one piece. Where loads cannot be predicated, one that is left out reads zeros, and its value must be 0 too.
template <Operands Kind>
struct PieceSums : LaneAccumulators<float, piece_cols(Kind)> {
  static constexpr int cols = piece_cols(Kind);

  LACUNA_DEVICE static void load(Chunk& piece, const std::byte* from, bool exists) {
    if constexpr (arch::predicates_loads) {
      if (exists) piece = arch::load_global<Chunk>(from);
    } else {
      piece = arch::load_or_zero<piece_bytes>(from, exists);
    }
  }

  LACUNA_DEVICE void add_product(float factor, const Chunk& piece, bool exists) {
    if (arch::predicates_loads && !exists) return;
    const auto codes = bits_as<std::array<typename Numbers<Kind>::Code, cols>>(piece);
    LACUNA_UNROLL
    for (int i = 0; i < cols; ++i) this->value[i] += factor * Numbers<Kind>::value_of(codes[i], {});
  }

  LACUNA_DEVICE void store(std::byte* to, float alpha) const {
    const auto scaled = [&](int i) { return alpha * this->value[i]; };
    Chunk chunk;
    LACUNA_UNROLL
    for (int i = 0; i < 4; ++i) {
      if constexpr (Kind == Operands::f32) chunk.word[i] = bits_as<uint32_t>(scaled(i));
      if constexpr (Kind == Operands::f16) chunk.word[i] = arch::to_f16_pair(scaled(2 * i), scaled(2 * i + 1));
      if constexpr (Kind == Operands::bf16) chunk.word[i] = arch::to_bf16_pair(scaled(2 * i), scaled(2 * i + 1));
    }
    arch::store_global(to, chunk);
  }
};

}  // namespace lacuna::parcels
