// The product of a CSR matrix that optimising has dealt out.
#include "kernels/operands/grids.hpp"
#include "kernels/parcels/bundle.hpp"
#include "kernels/parcels/long_row.hpp"

namespace lacuna::parcels {
namespace {

template <Operands Kind, int Pieces>
union Memory {
  typename BundleWalk<Kind, Pieces>::Memory bundle;
  typename LongRowTeam<Kind>::Memory long_row;
};

// The kind is that of B.
template <Operands Kind, int Pieces>
LACUNA_KERNEL(team_threads, unit_blocks(Kind), 64)
void product_of_parcels(const LACUNA_GRID_CONSTANT Arguments arguments) {
  auto& memory = block_memory<Memory<Kind, Pieces>>();
  const uint32_t block = arguments.first_block + place_in_grid(arguments.has_chiplets);
  if (block < arguments.long_blocks) return multiply_long_row<Kind>(arguments, block, memory.long_row);
  uint32_t outer = block - arguments.long_blocks;
  const uint32_t inner = arguments.inner.divide(outer);
  const bool by_tiles = arguments.goes_tile_by_tile;
  BundleWalk<Kind, Pieces>(arguments, by_tiles ? inner : outer, by_tiles ? outer : inner).multiply(memory.bundle);
}

template <Operands Kind, int Pieces = 1>
void launch_as(const Arguments& arguments, uint32_t blocks, const Launch& launch) {
  if constexpr (Pieces * piece_cols(Kind) < Loop::most_sums) {
    if (pieces(launch.spec) > Pieces) return launch_as<Kind, 2 * Pieces>(arguments, blocks, launch);
  }
  launch_grids<product_of_parcels<Kind, Pieces>>(arguments, blocks, sizeof(Memory<Kind, Pieces>), launch);
}

}  // namespace

void enqueue(const AnyProduct& product, const Launch& launch) {
  const auto& a = std::get<Csr>(product.a);
  const ParcelCounts& counts = a.parcels.counts;
  const Grid grid(launch);
  const int bytes = size_of(product.b.type);
  const Arguments arguments{.parcels = a.parcels.parcels,
                            .first_block = 0,
                            .long_blocks = static_cast<uint32_t>(grid.long_blocks),
                            .inner = Divisor(grid.goes_tile_by_tile ? std::max<int64_t>(grid.bundles, 1) : grid.tiles),
                            .goes_tile_by_tile = grid.goes_tile_by_tile,
                            .has_chiplets = launch.device.facts().chiplets > 1,
                            .has_f32_values = launch.shape.a_type == LACUNA_F32,
                            .steps = static_cast<uint8_t>(counts.steps),
                            .indices = a.indices.data,
                            .values = a.values.data,
                            .index_bytes = static_cast<uint32_t>(a.indices.bytes()),
                            .base = static_cast<uint32_t>(a.indices.base),
                            .entries_per_parcel = static_cast<float>(1.0 * a.entries / std::max(counts.parcels, 1)),
                            .last_entry = static_cast<uint32_t>(a.entries - 1),
                            .b = product.b.data,
                            .d = product.d.data,
                            .b_row_bytes = static_cast<uint32_t>(product.b.row_stride * bytes),
                            .d_row_bytes = static_cast<uint32_t>(product.d.row_stride * bytes),
                            .row_bytes = static_cast<uint32_t>(product.n * bytes),
                            .k = static_cast<uint32_t>(product.k),
                            .alpha = static_cast<float>(product.epilogue.alpha),
                            .long_lane_bits = std::countr_zero<unsigned>(grid.long_lanes),
                            .long_tiles = Divisor(grid.long_tiles),
                            .long_rows = a.parcels.long_rows,
                            .bad_row = launch.bad_row};
  const auto blocks = static_cast<uint32_t>(grid.blocks());
  if (product.b.type == LACUNA_F16) return launch_as<Operands::f16>(arguments, blocks, launch);
  if (product.b.type == LACUNA_BF16) return launch_as<Operands::bf16>(arguments, blocks, launch);
  launch_as<Operands::f32>(arguments, blocks, launch);
}

}  // namespace lacuna::parcels
