// One kernel configuration, and the shared memory that follows from it. The selector and the kernels both read this.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/problem.hpp"
#include "select/device_traits.hpp"
#include "select/operands.hpp"

namespace lacuna {

// The main loops. tiled stages its tiles through registers, and takes any strides on any chip. async is the same
// kernel fed by NVIDIA's copies into shared memory, and hopper is wgmma fed by TMA; both need aligned rows. The
// last two have no tiling: rows multiplies a sparse A entry by entry, and vector a dense A row by row.
enum class Family : uint8_t { tiled, async, hopper, rows, vector };

inline constexpr int team_threads = 256;  // in a block of those two

// With a cluster of two blocks, the operand that each fetches half of for both.
enum class Multicast : uint8_t { none, a, b };

constexpr int lanes_of(Chip chip) { return chip <= Chip::gfx950 ? 64 : 32; }
constexpr int chiplets_of(Chip chip) { return chip == Chip::gfx942 || chip == Chip::gfx950 ? 8 : 1; }

struct Extents {
  int m = 1;
  int n = 1;
  int k = 1;

  bool operator==(const Extents&) const = default;
};

// What the compiler needs to know of a kernel.
struct Tiling {
  Extents tile;
  Extents waves;   // how the block's waves share the tile; for hopper, m counts the warpgroups of a team
  int stages = 1;  // tiles of K in shared memory
  int blocks = 1;  // that a compute unit must have registers for
  int teams = 1;   // hopper: 2 if two teams take turns, so that one's epilogue runs beside the other's main loop
};

// Sums of padding after each line of the epilogue's slab: lines stay 16-byte aligned and begin in different banks.
inline constexpr int slab_padding = 4;

constexpr int slab_words(int rows, int cols) { return rows * cols + std::max(rows, cols) * slab_padding; }

struct KernelSpec {
  Chip chip = Chip::gfx942;
  Family family = Family::tiled;
  Operands operands = Operands::f16;
  bool b_along_k = true;
  Tiling tiling;
  Multicast multicast = Multicast::none;
  lacuna_route route = LACUNA_ROUTE_2_4;  // the form of A
  bool a_along_k = true;
  // It runs on the transposed product, where A and B change places. All else here is of that product.
  bool swapped = false;

  // Otherwise it is compiled for one layout of A and one of B.
  [[nodiscard]] constexpr bool takes_any_layout() const {
    return family == Family::rows || is_full_precision(operands);
  }

  // Whether it fills a 2:4 A up with zeros, for want of a sparse instruction.
  [[nodiscard]] constexpr bool expands_2_4() const {
    return route == LACUNA_ROUTE_2_4 && (is_full_precision(operands) || chip == Chip::gfx90a || chip == Chip::gfx1100);
  }

  [[nodiscard]] constexpr int threads() const {
    const Extents& waves = tiling.waves;
    if (family != Family::hopper) return waves.m * waves.n * waves.k * lanes_of(chip);
    return 128 * (waves.m * tiling.teams + 1);
  }

  [[nodiscard]] constexpr int values_bytes() const {
    return tiling.tile.m * tiling.tile.k / (route == LACUNA_ROUTE_2_4 ? 2 : 1) * multiplied_bytes(operands);
  }
  [[nodiscard]] constexpr int b_bytes() const { return tiling.tile.n * tiling.tile.k * multiplied_bytes(operands); }
  [[nodiscard]] constexpr int positions_bytes() const {
    return family == Family::hopper || route != LACUNA_ROUTE_2_4 ? 0 : tiling.tile.m * tiling.tile.k / 8;
  }
  [[nodiscard]] constexpr int stage_bytes() const { return values_bytes() + b_bytes() + positions_bytes(); }

  // The epilogue reuses the stages' memory, for as many rows of the tile at a time as fit.
  [[nodiscard]] constexpr int slab_bytes(int rows) const {
    return tiling.waves.k * slab_words(rows, tiling.tile.n) * sum_bytes(operands);
  }
  [[nodiscard]] constexpr int slab_rows() const {
    int rows = tiling.tile.m;
    while (rows > 16 * tiling.waves.m && slab_bytes(rows) > tiling.stages * stage_bytes()) rows /= 2;
    return rows;
  }

  // On Hopper the stages stay busy, so each warpgroup has a 64 x 64 slab of its own.
  static constexpr int hopper_slab_bytes = slab_words(64, 64) * 4;
  static constexpr int hopper_barrier_bytes = 208;  // for ten stages
  // Its positions come apart from the stages, this many bytes of each row at a time, into two buffers: narrower boxes
  // crowd the few lines of L2 that hold them.
  [[nodiscard]] constexpr int span_bytes() const {
    if (route != LACUNA_ROUTE_2_4) return 0;
    return tiling.tile.m <= 128 ? 64 : 32;
  }

  [[nodiscard]] constexpr int shared_bytes() const {
    const int stages = tiling.stages * stage_bytes();
    if (family != Family::hopper) return std::max(stages, slab_bytes(slab_rows()));
    return stages + tiling.waves.m * tiling.teams * hopper_slab_bytes + 2 * tiling.tile.m * span_bytes() +
           hopper_barrier_bytes;
  }

  // A B that runs along N comes in panels, whose lines TMA can shuffle.
  [[nodiscard]] constexpr int panel_line_bytes() const { return b_along_k || tiling.tile.n % 64 == 0 ? 128 : 64; }

  // What a cluster of blocks makes together.
  [[nodiscard]] constexpr Extents cluster_tile() const {
    const Extents& tile = tiling.tile;
    return {multicast == Multicast::b ? 2 * tile.m : tile.m, multicast == Multicast::a ? 2 * tile.n : tile.n, tile.k};
  }

  // Splits begin at multiples of this K.
  [[nodiscard]] constexpr int split_unit() const { return family == Family::hopper ? 128 : tiling.tile.k; }
  // On Hopper each warpgroup meets its counterparts in other blocks by itself.
  [[nodiscard]] constexpr int counters_per_tile() const { return family == Family::hopper ? tiling.waves.m : 1; }
};

// A workspace begins with this many bytes of split-K counters, which kernels expect to be zero and leave so.
inline constexpr int64_t counter_bytes = 4096;

}  // namespace lacuna
