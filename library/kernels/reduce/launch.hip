// The CSR product with any reduction, with no preparation.
#include "kernels/operands/grids.hpp"
#include "kernels/reduce/block.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna::reduce {
namespace {

template <Operands Kind, bool Picks>
LACUNA_KERNEL(team_threads, reduce_blocks(Kind, arch::vendor), 64)
void reduce_bands(const LACUNA_GRID_CONSTANT ReduceArguments arguments) {
  using Block = ReduceBlock<Kind, Picks>;
  const uint32_t index = arguments.first_block + place_in_grid(arguments.has_chiplets);
  Block(arguments, block_memory<typename Block::Memory>(), index).reduce();
}

template <Operands Kind, bool Picks>
void launch_as(ReduceArguments arguments, int64_t bands, const Launch& launch) {
  for (const bool takes_stretches : {true, false}) {
    const int64_t blocks = takes_stretches ? arguments.stretches : bands;
    if (blocks == 0) continue;
    arguments.takes_stretches = takes_stretches;
    arguments.blocks = Divisor(blocks);
    launch_grids<reduce_bands<Kind, Picks>>(arguments, blocks * arguments.tiles.value() * launch.shape.batch,
                                            sizeof(typename ReduceBlock<Kind, Picks>::Memory), launch);
  }
}

Operands operands_of_b(Operands operands) {
  if (operands == Operands::f32_f16) return Operands::f16;
  return operands == Operands::f32_bf16 ? Operands::bf16 : operands;
}

}  // namespace

void enqueue(const AnyProduct& product, const Launch& launch) {
  const Operands operands = operands_of_b(launch.spec.operands);
  const bool has_winner = picks(product.call.reduce);
  const BandShares plan = band_shares(launch.shape, operands, launch.device);
  const SparseRows a = product.k > 0 ? rows_of(std::get<Csr>(product.a)) : SparseRows();
  const ReduceArguments arguments{
      .m = product.m,
      .n = product.n,
      .k = product.k,
      .a = a,
      .b = product.b,
      .b_is_wide = product.n % lane_columns(operands, has_winner) == 0 &&
                   has_aligned_lines(product.b, product.n, arch::wide_alignment),
      .has_chiplets = launch.device.facts().chiplets > 1,
      .takes_stretches = false,
      .lane_bits = std::countr_zero<unsigned>(plan.lanes),
      .band_rows = plan.band_rows,
      .first_block = 0,
      .blocks = {},
      .tiles = Divisor(plan.tiles),
      .stretches = static_cast<uint32_t>(launch.splits > 1 && a.entries > 0 ? launch.splits : 0),
      .stretch_bytes = plan.stretch_bytes,
      .search = RowSearch(product.m, 0),
      .bad_row = launch.bad_row,
      .call = product.call,
      .output = output_of(product, launch.workspace, arch::wide_alignment, false)};
  with_operands<Loop>(operands, [&](auto kind) {
    if (has_winner) return launch_as<decltype(kind)::value, true>(arguments, plan.bands, launch);
    launch_as<decltype(kind)::value, false>(arguments, plan.bands, launch);
  });
}

}  // namespace lacuna::reduce
