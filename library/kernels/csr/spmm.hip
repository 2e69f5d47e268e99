// The product of CSR, or of any blocked-ELL, entry by entry and with no preparation.
#include "kernels/csr/block.hpp"
#include "kernels/csr/launch.hpp"
#include "select/catalog.hpp"
#include "select/occupancy.hpp"

namespace lacuna {
namespace {

template <Operands Kind, Reading Way>
LACUNA_KERNEL(team_threads, Way != Reading::any ? rows_blocks : rows_blocks - 1, 64)
void product_by_rows(const LACUNA_GRID_CONSTANT RowsArguments arguments) {
  using Memory = typename RowsBlock<Kind, Way>::Memory;
  auto& memory = *reinterpret_cast<Memory*>(arch::shared_memory<sizeof(Memory)>());
  const uint32_t index =
      arguments.has_chiplets ? grouped_by_chiplet<chiplets_of(Chip::gfx942)>(blockIdx.x, gridDim.x) : blockIdx.x;
  RowsBlock<Kind, Way>(arguments, memory).multiply(arguments.first_block + index);
}

template <Operands Kind, Reading Way>
void launch_blocks(RowsArguments arguments, uint32_t blocks, const LaunchContext& context) {
  constexpr uint32_t most_blocks = 1 << 22;  // AMD's grids count their threads in 32 bits
  for (; arguments.first_block < blocks; arguments.first_block += most_blocks) {
    arch::launch<product_by_rows<Kind, Way>>(std::min(blocks - arguments.first_block, most_blocks), team_threads,
                                             sizeof(typename RowsBlock<Kind, Way>::Memory), context.stream, arguments,
                                             {starts_early(context.device)});
  }
}

// Compile time limits the further kernels to the common types.
template <Operands Kind>
void launch_as(Reading way, const RowsArguments& arguments, uint32_t blocks, const LaunchContext& context) {
  if constexpr (stored_bytes(Kind) == 2) {
    if (way == Reading::aligned) return launch_blocks<Kind, Reading::aligned>(arguments, blocks, context);
  }
  if constexpr (stored_bytes(Kind) == 2 || Kind == Operands::f32 || Kind == Operands::f64) {
    if (way == Reading::wide) return launch_blocks<Kind, Reading::wide>(arguments, blocks, context);
    if (way != Reading::any) return launch_blocks<Kind, Reading::plain>(arguments, blocks, context);
  }
  launch_blocks<Kind, Reading::any>(arguments, blocks, context);
}

// With room for a step past the end.
bool fits_31_bits(int64_t number) { return number >= 0 && number < INT32_MAX - (1 << 16); }

Reading reading_for(const RowsArguments& arguments, int64_t entries, Operands operands) {
  const SparseRows& a = arguments.a;
  const int bytes = stored_bytes(operands);
  if (a.offsets.data == nullptr || a.values.data == nullptr || !fits_31_bits(entries) || !fits_31_bits(arguments.k) ||
      !fits_31_bits(arguments.b.row_stride * bytes) || arguments.output.recomputes) {
    return Reading::any;
  }
  if (a.indices.wide) return Reading::wide;
  const int run = run_entries(operands);
  const double runs_per_thread = 1.0 * entries / arguments.m * arguments.band_rows / (run * team_threads);
  const bool is_aligned_csr = is_aligned(a.indices.data, 0, 4 * a.indices.batch_stride, 4 * run) &&
                              is_aligned(a.values.data, 0, bytes * a.values.batch_stride, bytes * run);
  return is_aligned_csr && arguments.lane_bits <= 1 && runs_per_thread >= 4 ? Reading::aligned : Reading::plain;
}

template <class A>
void launch(const Product<A>& product, const SparseRows& a, const Choice& choice, const LaunchContext& context) {
  const auto entries = static_cast<int64_t>(a.entries);
  const KernelSpec& spec = catalog[choice.kernel];
  const RowShares plan = row_shares(shape_of(product, 0), spec.operands, choice.splits, context.device);
  const HelperShares shares = helper_shares(plan, spec.operands, product.m, entries);
  const int bytes = stored_bytes(spec.operands);
  const int64_t b_row_bytes = product.b.row_stride * bytes;
  const double b_tile_bytes = 1.0 * product.k * plan.lanes * lane_columns(spec.operands) * bytes;
  const int jump = spec.operands == Operands::f32 ? 4 * plan.lanes : 4;
  const Output output = output_of(product, context.workspace, arch::wide_alignment, false);
  const RowsArguments arguments{
      .m = product.m,
      .n = product.n,
      .k = product.k,
      .a = product.k > 0 ? a : SparseRows(),
      .b = product.b,
      .b_is_wide = product.n % piece_columns(spec.operands) == 0 &&
                   has_aligned_lines(product.b, product.n, arch::wide_alignment),
      .d_is_bare = output.wide && output.steps == 0 && product.d.type == product.b.type && !output.recomputes,
      .has_chiplets = chiplets_of(spec.chip) > 1,
      .prefetches = 2 * (b_tile_bytes + (4.0 + bytes) * entries) < context.device.cache_bytes,
      .entries_per_thread = static_cast<float>(1.0 * entries / product.m * plan.band_rows / team_threads),
      .last_entry = static_cast<uint32_t>(entries - 1),
      .b_row_bytes = static_cast<uint32_t>(b_row_bytes),
      .lane_bits = std::countr_zero<unsigned>(plan.lanes),
      .jump = jump,
      .band_rows = plan.band_rows,
      .first_block = 0,
      .blocks = Divisor(plan.helpers + plan.bands),
      .tiles = Divisor(plan.tiles),
      .helpers = static_cast<uint32_t>(plan.helpers),
      .share_length = shares.length,
      .heavy = static_cast<uint64_t>(shares.heavy),
      .output = output,
      .bad_row = context.bad_row};
  const auto blocks = static_cast<uint32_t>((plan.helpers + plan.bands) * plan.tiles * product.batch);
  const Reading way = reading_for(arguments, entries, spec.operands);

  using catalog_rows::operands_of_rows;
  [&]<size_t... Index>(std::index_sequence<Index...>) {
    ((spec.operands == operands_of_rows[Index] ? launch_as<operands_of_rows[Index]>(way, arguments, blocks, context)
                                               : void()),
     ...);
  }(std::make_index_sequence<std::size(operands_of_rows)>());
}

}  // namespace

void launch_product(const CsrProduct& product, const Choice& choice, const LaunchContext& context) {
  launch(product, rows_of(product.a), choice, context);
}

void launch_by_rows(const BlockedEllProduct& product, const Choice& choice, const LaunchContext& context) {
  launch(product, rows_of(product.a, product.m), choice, context);
}

}  // namespace lacuna
