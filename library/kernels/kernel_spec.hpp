// One row of a family's catalogue. The selector, the launchers and the kernels all read it.
#pragma once

#include "arch/operands.hpp"
#include "formats/formats.hpp"

namespace lacuna {

// With a cluster of two blocks, the operand that each fetches half of for both.
enum class Multicast : uint8_t { none, a, b };

struct Extents {
  int m = 1;
  int n = 1;
  int k = 1;
};

struct Tiling {
  Extents tile;
  Extents waves;   // how a team's waves, or its warpgroups, share the tile
  int stages = 1;  // tiles of K in shared memory
  int blocks = 1;  // that a compute unit must have registers for
  int teams = 1;   // 2 if two teams take turns, so that one's epilogue runs beside the other's main loop
};

struct KernelSpec {
  Chip chip = {};
  Operands operands = {};
  lacuna_route route = {};  // the format of A
  bool a_along_k = true;
  bool b_along_k = true;
  // The kernel runs on the transposed product, where A and B change places. All else here is of that product.
  bool swapped = false;
  Tiling tiling = {};
  Multicast multicast = Multicast::none;
  bool staggered = false;  // its tiles begin at different places in K

  // A family with tiles works these out from the above.
  int threads = 0;
  int stage_bytes = 0;
  int shared_bytes = 0;
  int split_unit = 0;         // splits begin at multiples of this K
  int counters_per_tile = 1;  // 0 if the splits need no workspace

  [[nodiscard]] constexpr bool takes_types(lacuna_type a, lacuna_type b, lacuna_codes codes) const {
    if (operands == Operands::any) return true;
    if (codes != types_of(operands).codes) return false;
    if (operands == Operands::widened) return is_fp8(a) && is_fp8(b);
    return a == native_type(types_of(operands).a, chip) && b == native_type(types_of(operands).b, chip);
  }

  [[nodiscard]] constexpr bool uses_matrix_cores() const {
    const ChipFacts& facts = facts_of(chip);
    return is_full_precision(operands) ? facts.has_full_precision_cores : facts.cores != MatrixCores::none;
  }

  [[nodiscard]] constexpr bool has_codes() const { return types_of(operands).codes != LACUNA_CODES_NONE; }

  // Whether it fills a 2:4 A up with zeros, for want of a sparse instruction.
  [[nodiscard]] constexpr bool expands_2_4() const {
    return route == LACUNA_ROUTE_2_4 && (is_full_precision(operands) || facts_of(chip).cores != MatrixCores::sparse);
  }

  [[nodiscard]] constexpr const RowLayout& row() const { return row_with(all_formats, &Format::route, route).row; }

  // Of one stage in shared memory.
  [[nodiscard]] constexpr int a_tile_bytes() const {
    const int bits = has_codes() ? a_bits(operands) : 8 * multiplied_bytes(operands);
    return tiling.tile.m * static_cast<int>(row().values(tiling.tile.k)) * bits / 8;
  }
  [[nodiscard]] constexpr int b_tile_bytes() const {
    return tiling.tile.n * tiling.tile.k * multiplied_bytes(operands);
  }

  // What a cluster of blocks makes together.
  [[nodiscard]] constexpr int cluster() const { return multicast == Multicast::none ? 1 : 2; }
  [[nodiscard]] constexpr Extents cluster_tile() const {
    const Extents& tile = tiling.tile;
    return {multicast == Multicast::b ? 2 * tile.m : tile.m, multicast == Multicast::a ? 2 * tile.n : tile.n, tile.k};
  }
};

}  // namespace lacuna
