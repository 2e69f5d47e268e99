// Which part of a product a wave takes.
#pragma once

#include "arch/slices.hpp"
#include "arch/spans.hpp"
#include "kernels/decoding/arguments.hpp"
#include "kernels/decoding/catalog.hpp"
#include "kernels/shared/column_tiles.hpp"

namespace lacuna::decoding {

// A wave's tile is `down` x `across` tiles of the instruction, and as wide as the block's.
template <class C>
struct WaveShape {
  static constexpr lacuna_codes codes = types_of(C::operands).codes;
  static constexpr bool is_bf16 = types_of(C::operands).b == LACUNA_BF16;
  static constexpr int value_bits = a_bits(C::operands);
  static constexpr int span = decoding::span(C::spec);
  static constexpr int slice_k = decoding::slice_k(C::spec);
  static constexpr int runs = span / arch::run_cols;

  using Spanning = arch::Spanning<C::chip, is_bf16 ? Operands::bf16 : Operands::f16, C::is_2_4, span>;
  using Cores = typename Spanning::Cores;
  static_assert(Spanning::parts * span == slice_k && Spanning::line_bytes == b_line_bytes(C::spec));

  static constexpr int down = C::m / (C::waves_m * Cores::rows);
  static constexpr int across = C::n / Cores::cols;
  // A lane's rows of A.
  static constexpr int lines = down * Spanning::rows;
  static constexpr int line_distance = Cores::rows / Spanning::rows;

  using Sums = typename Cores::Accumulators[down][across];
};

template <class C>
struct Share {
  unsigned lane;
  int wave;
  uint32_t tile;  // numbers the blocks' tiles in the whole batch
  uint32_t split;
  uint32_t item;
  int tile_row;
  int tile_col;
  int end_row;
  bool has_rows;  // the wave
  int end_col;    // of B, or of the group
  int row;        // the lane's first
  int first_k;    // the wave's range
  int end_k;
  int slices;  // of the block's longest range

  LACUNA_DEVICE Share(const Inputs& inputs, const Arguments& parameter)
      : lane(threadIdx.x % C::lanes),
        wave(arch::uniform(static_cast<int>(threadIdx.x / C::lanes))),
        tile(grouped_by_chiplet<facts_of(C::chip).chiplets>(blockIdx.x, inputs.blocks)),
        split(inputs.splits.divide(tile)),
        item(tile),
        end_col(inputs.n) {
    const uint32_t slot = inputs.tile_cols.divide(item);
    tile_col = slot * C::n;
    tile_row = inputs.tile_rows.divide(item) * inputs.tile_m;
    end_row = inputs.m - tile_row < inputs.tile_m ? inputs.m : tile_row + inputs.tile_m;
    has_rows = arch::uniform(tile_row + wave_row() < end_row ? 1 : 0) != 0;
    row = tile_row + wave_row() + WaveShape<C>::Spanning::line_of(lane);
    const auto up_to_k = [&](int k) { return k < inputs.k ? k : inputs.k; };
    const int range = static_cast<unsigned>(inputs.split_k) / C::waves_k;
    const int block_k = split * inputs.split_k;
    first_k = block_k + wave_k() * range;
    end_k = up_to_k(first_k + range);
    slices = ceil_div<unsigned>(up_to_k(block_k + range) - block_k, WaveShape<C>::slice_k);
    if (inputs.expert_count != 0) find_group(arch::cold_arguments(parameter), slot);
  }

  [[nodiscard]] LACUNA_DEVICE int wave_k() const { return static_cast<unsigned>(wave) / C::waves_m; }
  [[nodiscard]] LACUNA_DEVICE int wave_row() const {
    return static_cast<unsigned>(wave) % C::waves_m * (C::m / C::waves_m);
  }
  // Where the lane's first span begins.
  [[nodiscard]] LACUNA_DEVICE int lane_k() const {
    return first_k + WaveShape<C>::Spanning::part_of(lane) * WaveShape<C>::span;
  }

 private:
  LACUNA_DEVICE void find_group(const Arguments& arguments, uint32_t slot) {
    const int groups = arguments.inputs.expert_count;
    const ColumnTile found = tile_in_slot<C::n>(arguments.group_ends, groups, end_col, slot);
    if (tile_row == 0 && threadIdx.x == 0) check_group(arguments.group_ends, groups, end_col, slot, arguments.bad_row);
    item = arch::uniform(static_cast<int>(found.item));
    tile_col = arch::uniform(static_cast<int>(found.first));
    end_col = arch::uniform(static_cast<int>(found.end));
  }
};

}  // namespace lacuna::decoding
