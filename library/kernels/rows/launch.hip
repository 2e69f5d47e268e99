// The product of CSR, or of any blocked-ELL, entry by entry and with no preparation.
#include "kernels/operands/grids.hpp"
#include "kernels/rows/block.hpp"
#include "kernels/rows/copy.hpp"
#include "kernels/shared/instances.hpp"

namespace lacuna::rows {
namespace {

template <Operands Kind, Reading Way>
LACUNA_KERNEL(team_threads, Way != Reading::any ? rows_blocks : rows_blocks - 1, 64)
void product_by_rows(const LACUNA_GRID_CONSTANT RowsArguments arguments) {
  using Memory = typename RowsBlock<Kind, Way>::Memory;
  auto& memory = *reinterpret_cast<Memory*>(arch::shared_memory<sizeof(Memory)>());
  const uint32_t index = place_in_grid(arguments.has_chiplets);
  RowsBlock<Kind, Way>(arguments, memory).multiply(arguments.first_block + index);
}

template <Operands Kind, Reading Way>
void launch_blocks(const RowsArguments& arguments, uint32_t blocks, const Launch& launch) {
  launch_grids<product_by_rows<Kind, Way>>(arguments, blocks, sizeof(typename RowsBlock<Kind, Way>::Memory), launch);
}

// Compile time limits the further kernels to the common types.
template <Operands Kind>
void launch_as(Reading way, const RowsArguments& arguments, uint32_t blocks, const Launch& launch) {
  if constexpr (b_bytes(Kind) == 2) {
    if (way == Reading::aligned) return launch_blocks<Kind, Reading::aligned>(arguments, blocks, launch);
  }
  if constexpr (b_bytes(Kind) == 2 || Kind == Operands::f32 || Kind == Operands::f64) {
    if (way == Reading::wide) return launch_blocks<Kind, Reading::wide>(arguments, blocks, launch);
    if (way != Reading::any) return launch_blocks<Kind, Reading::plain>(arguments, blocks, launch);
  }
  launch_blocks<Kind, Reading::any>(arguments, blocks, launch);
}

// With room for a step past the end.
bool fits_31_bits(int64_t number) { return number >= 0 && number < INT32_MAX - (1 << 16); }

Reading reading_for(const RowsArguments& arguments, int64_t entries, Operands operands) {
  const SparseRows& a = arguments.a;
  const int bytes = b_bytes(operands);
  const int run = run_entries(operands);
  if (!arch::predicates_loads && entries < run) return Reading::any;
  if (a.offsets.data == nullptr || a.values.data == nullptr || !fits_31_bits(entries) || !fits_31_bits(arguments.k) ||
      !fits_31_bits(arguments.b.row_stride * bytes) || arguments.output.recomputes) {
    return Reading::any;
  }
  if (a.indices.wide) return Reading::wide;
  const double runs_per_thread = 1.0 * entries / arguments.m * arguments.band_rows / (run * team_threads);
  const bool is_aligned_csr = is_aligned(a.indices.data, 0, 4 * a.indices.batch_stride, 4 * run) &&
                              is_aligned(a.values.data, 0, bytes * a.values.batch_stride, bytes * run);
  return is_aligned_csr && arguments.lane_bits <= 1 && runs_per_thread >= 4 ? Reading::aligned : Reading::plain;
}

void launch_pass(const AnyProduct& product, const Launch& launch) {
  const SparseRows a = stored_entries(product.a, product).a;
  const auto entries = static_cast<int64_t>(a.entries);
  const KernelSpec& spec = launch.spec;
  const RowShares plan = row_shares(launch);
  const HelperShares shares = helper_shares(plan, spec.operands, product.m, entries);
  const int bytes = b_bytes(spec.operands);
  const int64_t b_row_bytes = product.b.row_stride * bytes;
  const double b_tile_bytes = 1.0 * product.k * plan.lanes * lane_columns(spec.operands) * bytes;
  const int jump = spec.operands == Operands::f32 ? 4 * plan.lanes : 4;
  const Output output = output_of(product, launch.workspace, arch::wide_alignment, false);
  const RowsArguments arguments{
      .m = product.m,
      .n = product.n,
      .k = product.k,
      .a = product.k > 0 ? a : SparseRows(),
      .b = product.b,
      .b_is_wide = product.n % piece_columns(spec.operands) == 0 &&
                   has_aligned_lines(product.b, product.n, arch::wide_alignment),
      .d_is_bare = output.wide && output.steps == 0 && product.d.type == product.b.type && !output.recomputes,
      .has_chiplets = launch.device.facts().chiplets > 1,
      .prefetches = 2 * (b_tile_bytes + (4.0 + bytes) * entries) < launch.device.cache_bytes,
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
      .bad_row = launch.bad_row};
  const auto blocks = static_cast<uint32_t>((plan.helpers + plan.bands) * plan.tiles * product.batch);
  const Reading way = reading_for(arguments, entries, spec.operands);
  with_operands<Loop>(spec.operands,
                      [&](auto kind) { launch_as<decltype(kind)::value>(way, arguments, blocks, launch); });
}

}  // namespace

void enqueue(const AnyProduct& product, const Launch& launch) {
  if (!copies_b(launch.spec)) return launch_pass(product, launch);
  const BCopy copy = b_copy(launch.shape);
  for (int64_t first = 0; first < product.n; first += copy.cols) {
    AnyProduct pass = product;
    pass.n = std::min(copy.cols, product.n - first);
    for (View* view : views_like_d(pass)) begin_at(*view, 0, 0, first);
    begin_at(pass.stored.b, 0, 0, first);
    if (product.k > 0) {
      begin_at(pass.b, 0, 0, first);
      pass.b = copy_of_b(pass, copy, launch);
    }
    const Shape shape = copy.shape_of_pass(launch.shape, pass.n);
    launch_pass(pass, {{launch.spec, shape, launch.splits, launch.device}, launch, launch.row});
  }
}

}  // namespace lacuna::rows
