// The instances of the CSR product with mean, max or min, and of the sum of f32 values times 16-bit features. A block
// takes a band of rows. With splits, the entries are first cut into so many stretches, and a launch of its own reduces
// those that begin in a long row.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::reduce {

struct Loop {
  using enum Operands;
  static constexpr Operands kinds[] = {f16, bf16, f32, f64};  // of B: a kernel learns A's type at run time
  static constexpr Operands mixed_kinds[] = {f32_f16, f32_bf16};

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    catalog_rows::add_for_every_chip(kinds, LACUNA_ROUTE_CSR, add);
    catalog_rows::add_for_every_chip(mixed_kinds, LACUNA_ROUTE_CSR, add);
  }

  static constexpr KernelSpec complete(const KernelSpec& spec) { return spec; }
};

inline constexpr int run_entries = 4;  // whose rows of B a lane has in flight
inline constexpr int most_band_rows = 64;
inline constexpr int shortest_stretch = 1024;
inline constexpr int slots_bytes = 14 << 10;  // of shared memory, for the partial results of a band
inline constexpr int stretch_header_bytes = 16;

// On a compute unit, as far as CDNA's LDS and NVIDIA's registers go.
constexpr int reduce_blocks(Operands operands, Vendor vendor) {
  if (operands == Operands::f64) return 2;
  return operands == Operands::f32 && vendor == Vendor::nvidia ? 4 : 3;
}

constexpr bool picks(lacuna_reduce reduce) { return reduce == LACUNA_REDUCE_MAX || reduce == LACUNA_REDUCE_MIN; }

// The columns of B that a lane takes in one load. Max and min keep a winner beside each result, and so take fewer.
constexpr int lane_columns(Operands operands, bool picks) { return std::min(16 / b_bytes(operands), picks ? 4 : 8); }

constexpr int partial_bytes(Operands operands, bool picks) {
  return round_up(lane_columns(operands, picks) * (accumulator_bytes(operands) + (picks ? 4 : 0)), 16);
}

struct BandShares {
  int lanes = run_entries;  // that work on one entry together: a power of two
  int band_rows = 1;
  int64_t tiles = 1;  // across N
  int64_t bands = 1;
  int stretch_bytes = 0;  // in the workspace, for each tile
};

BandShares band_shares(const Shape& shape, Operands operands, const DeviceTraits& device);

}  // namespace lacuna::reduce
