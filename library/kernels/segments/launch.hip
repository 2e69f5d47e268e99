// A team walks a row of A, a segment at a time, and multiplies it by a few columns of B.
#include "arch/hints.hpp"
#include "kernels/estimate/compact.hpp"
#include "kernels/launch.hpp"
#include "kernels/operands/octets.hpp"
#include "kernels/segments/catalog.hpp"
#include "kernels/shared/column_tiles.hpp"
#include "kernels/shared/recompute.hpp"

namespace lacuna::segments {
namespace {

static_assert(tile_rows * octet_lanes == team_threads);

struct Arguments {
  Compact a;
  View b;
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
  int64_t slots;  // across B
  int64_t tiles_down;
  int64_t first_tile;  // of this launch
  Indices group_ends;
  unsigned lanes;  // of a wave
  BadRow* bad_row;
  Output output;  // never transposed
};

// What a team makes. Its count is 0 or less if the block has nothing to do.
LACUNA_DEVICE Run run_of(const Arguments& arguments) {
  const int64_t tile = arch::fresh_copy(arguments.first_tile + blockIdx.x);
  const int64_t slot = tile % arguments.slots;
  const int64_t strip = tile / arguments.slots;
  ColumnTile cols{strip / arguments.tiles_down, slot * tile_cols, arguments.n};
  if (arguments.group_ends.data != nullptr) {
    cols = tile_in_slot<tile_cols>(arguments.group_ends, arguments.batch, arguments.n, slot);
    if (strip == 0 && threadIdx.x == 0)
      check_group(arguments.group_ends, arguments.batch, arguments.n, slot, arguments.bad_row);
  }
  const int64_t left = cols.end > cols.first ? cols.end - cols.first : 0;
  return {cols.item,  strip % arguments.tiles_down * tile_rows + threadIdx.x / octet_lanes,
          cols.first, 1,
          4,          left < tile_cols ? static_cast<int>(left) : tile_cols};
}

template <bool IsBitmap>
LACUNA_DEVICE void add_octet(const Octet<IsBitmap>& octet, const Arguments& arguments, const Run& run,
                             float (&sums)[run_length]) {
  constexpr int count = Octet<IsBitmap>::count;
  const lacuna_type type = arguments.a.type;
  float weights[count];
  if (type == LACUNA_F32) {
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) weights[i] = octet.weight(arguments.a, i);
  } else {
    const auto halves = bits_as<std::array<uint16_t, count>>(octet.pairs(arguments.a));
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i)
      weights[i] = type == LACUNA_F16 ? arch::from_f16(halves[i]) : decode_bf16(halves[i]);
  }
  const auto exists = [&](int i) { return octet.col_of(i) < octet.cols; };
  const View& b = arguments.b;
  LACUNA_UNROLL
  for (int j = 0; j < tile_cols; ++j) {
    if (j >= run.count) break;
    const int64_t first = b.index(run.item, octet.first_col, run.first + j);
    float column[count];
    load_reals(b, column, [&](int i) { return first + octet.col_of(i) * b.row_stride; }, exists);
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) sums[j] += exists(i) ? weights[i] * column[i] : 0;
  }
}

template <bool IsBitmap>
LACUNA_KERNEL(team_threads, 2, 32)
void product_of_segments(const LACUNA_GRID_CONSTANT Arguments parameter) {
  const auto arguments = [&]() -> const Arguments& { return arch::fresh_arguments(parameter); };
  const Run run = run_of(arguments());
  if (run.count <= 0) return;
  const unsigned lane = threadIdx.x & (arguments().lanes - 1);
  // A team past the last row repeats the first, since its wave may hold another that needs it to take part.
  const int64_t row = run.line < arguments().m ? run.line : 0;
  float sums[run_length] = {};
  bool is_sound = true;
  LACUNA_ROLLED
  for (int64_t segment = 0; segment * segment_cols < arguments().k; ++segment) {
    const Octet<IsBitmap> octet(arguments().a, arguments().k, run.item, row, segment, lane);
    is_sound &= octet.is_sound;
    add_octet(octet, arguments(), run, sums);
  }
  LACUNA_UNROLL
  for (int j = 0; j < tile_cols; ++j) {
    LACUNA_UNROLL
    for (int distance = 1; distance < octet_lanes; distance *= 2) {
      sums[j] += bits_as<float>(arch::of_lane(bits_as<uint32_t>(sums[j]), lane ^ distance));
    }
  }
  if (row != run.line || lane % octet_lanes != 0) return;
  if (!is_sound) {
    report_bad_row(arguments().bad_row, run.item, row);
    return store_nan(arguments().output, run);
  }
  if (IsBitmap) recompute_non_finite(parameter, run, sums);
  finish_run<false>(arguments().output, run, sums);
}

}  // namespace

void enqueue(const AnyProduct& product, const Launch& launch) {
  constexpr int64_t most_blocks = int64_t{1} << 23;  // AMD's grids count their threads in 32 bits
  const auto& a = std::get<Compact>(product.a);
  Arguments arguments{.a = a,
                      .b = product.b,
                      .m = product.m,
                      .n = product.n,
                      .k = product.k,
                      .batch = product.batch,
                      .slots = column_slots(launch.shape, tile_cols),
                      .tiles_down = ceil_div<int64_t>(product.m, tile_rows),
                      .first_tile = 0,
                      .group_ends = product.call.group_ends,
                      .lanes = static_cast<unsigned>(launch.device.facts().lanes),
                      .bad_row = launch.bad_row,
                      .output = output_of(product, launch.workspace, arch::wide_alignment, false)};
  const int64_t tiles =
      arguments.slots * arguments.tiles_down * (arguments.group_ends.data != nullptr ? 1 : product.batch);
  for (; arguments.first_tile < tiles; arguments.first_tile += most_blocks) {
    const auto blocks = static_cast<unsigned>(std::min(tiles - arguments.first_tile, most_blocks));
    if (a.is_bitmap) {
      arch::launch<product_of_segments<true>>(blocks, team_threads, 0, launch.stream, arguments);
    } else {
      arch::launch<product_of_segments<false>>(blocks, team_threads, 0, launch.stream, arguments);
    }
  }
}

}  // namespace lacuna::segments
