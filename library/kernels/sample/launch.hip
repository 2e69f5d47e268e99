// SDDMM: the entries of a dense product at the places that a pattern stores.
#include "kernels/operands/grids.hpp"
#include "kernels/sample/entries.hpp"
#include "kernels/sample/tiles.hpp"
#include "kernels/shared/shard.hpp"

namespace lacuna::sample {

// Before Hopper, NVIDIA's compiler needs a few more registers than the last block leaves.
constexpr int blocks_of(Operands kind) {
  if (accumulator_bytes(kind) > 4) return 1;
  return arch::vendor == Vendor::nvidia && !arch::compiles_for(Chip::sm90) ? entry_blocks - 1 : entry_blocks;
}

template <Operands Kind>
LACUNA_KERNEL(team_threads, blocks_of(Kind), 64)
void sample_entries(const LACUNA_GRID_CONSTANT EntryArguments arguments) {
  auto& memory = block_memory<typename EntryBlock<Kind>::Memory>();
  EntryBlock<Kind>(arguments, memory, arguments.first_block + place_in_grid(arguments.has_chiplets)).sample();
}

template <class C>
LACUNA_KERNEL(C::threads, C::blocks, C::lanes)
void sample_tiles(const LACUNA_GRID_CONSTANT TileArguments arguments) {
  if constexpr (arch::compiles_for(C::chip)) {
    using Code = std::conditional_t<C::b_element == 2, uint16_t, uint32_t>;
    auto& memory = block_memory<TileMemory>();
    const TilePattern tile(arguments, memory, arguments.first_block + place_in_grid(arguments.has_chiplets));
    sample_tile<arch::Matrix<C::chip, C::operands, C::route>, Code>(tile, memory);
  }
}

namespace {

// The view has a row for each line, and a column for each of K.
Source source_of(const View& view) {
  const int bytes = size_of(view.type);
  return {.data = view.data,
          .batch_stride = view.batch_stride * bytes,
          .line_stride = view.row_stride * bytes,
          .element_stride = view.col_stride * bytes,
          .wide = false,
          .crosswise = by_columns(view),
          .conjugate = view.conjugate,
          .padded = false};
}

Arguments arguments_of(const AnyProduct& product, const Launch& launch) {
  AnyProduct by_pattern = product;
  by_pattern.k = product.n;
  return {.m = product.m,
          .k = product.k,
          .a = source_of(product.call.left),
          .b = source_of(transposed(product.b)),
          .pattern = stored_entries(product.a, by_pattern),
          .first_block = 0,
          .has_chiplets = launch.device.facts().chiplets > 1,
          .bad_row = launch.bad_row,
          .output = output_of(product, launch.workspace, arch::wide_alignment, false)};
}

EntryArguments entry_arguments(const AnyProduct& product, const Launch& launch) {
  const EntryShares plan = entry_shares(launch.shape, launch.spec.operands, launch.device);
  EntryArguments arguments{
      arguments_of(product, launch),          Divisor(plan.blocks), RowSearch(product.m, search_slack_bits),
      std::countr_zero<unsigned>(plan.lanes), plan.share,           plan.share * plan.turns};
  const auto is_wide = [&](const View& view, int64_t lines) {
    const int bytes = size_of(view.type);
    return product.k > 0 && product.k * bytes % chunk_bytes == 0 && has_aligned_lines(view, product.k, chunk_bytes) &&
           view.index(0, lines - 1, product.k - 1) * bytes / chunk_bytes < most_item_chunks;
  };
  arguments.a.wide = arguments.b.wide =
      is_wide(product.call.left, product.m) && is_wide(transposed(product.b), product.n);
  return arguments;
}

TileArguments tile_arguments(const AnyProduct& product, const Launch& launch) {
  constexpr int64_t scheduled_rows = 16;  // of tiles, so that the blocks in flight cover about a square
  const TileGrid grid = tile_grid(launch.shape);
  TileArguments arguments{arguments_of(product, launch),
                          Schedule(grid.down, grid.across, product.batch, 1, 1, std::min(grid.down, scheduled_rows)),
                          Divisor(grid.band_tiles), grid.band_rows};

  const auto is_wide = [&](const View& view, int64_t lines) {
    if (!by_columns(view)) return has_aligned_lines(view, product.k, arch::wide_alignment);
    // A chunk across K must pass the edge neither of the factor nor of a block.
    return (lines | launch.shape.block_size) % (chunk_bytes / size_of(view.type)) == 0 &&
           has_aligned_lines(transposed(view), lines, arch::wide_alignment);
  };
  arguments.a.wide = arguments.b.wide =
      is_wide(product.call.left, product.m) && is_wide(transposed(product.b), product.n);
  return arguments;
}

}  // namespace

template <class C>
void launch_kernel(C /*config*/, const AnyProduct& product, const Launch& launch) {
  if constexpr (has_tiles(C::spec)) {
    const TileArguments arguments = tile_arguments(product, launch);
    launch_grids<sample_tiles<C>>(arguments, arguments.schedule.works(), sizeof(TileMemory), launch);
  } else {
    const EntryArguments arguments = entry_arguments(product, launch);
    launch_grids<sample_entries<C::operands>>(arguments, arguments.blocks.value() * product.batch,
                                              sizeof(typename EntryBlock<C::operands>::Memory), launch);
  }
}

void enqueue(const AnyProduct& product, const Launch& launch) { launch_shard<Loop, 0>(product, launch); }

}  // namespace lacuna::sample
