// Writes the weights of a compact matrix as plain 2:4 or dense, with aligned rows.
#include "kernels/expansion.hpp"
#include "kernels/launch.hpp"
#include "kernels/operands/octets.hpp"
#include "kernels/shared/bad_rows.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna {
namespace {

constexpr int teams = team_threads / octet_lanes;

struct ExpansionArguments {
  Compact a;
  int64_t k;
  std::byte* values;
  std::byte* positions;
  uint32_t values_row_bytes;
  uint32_t positions_row_bytes;
  Divisor segments;
  Divisor rows;
  uint32_t all_segments;
  uint32_t lanes;  // of a wave
  int64_t first_row;
  BadRow* bad_row;
};

template <bool IsBitmap>
LACUNA_KERNEL(team_threads, 4, 32)
void expand_panel(const LACUNA_GRID_CONSTANT ExpansionArguments arguments) {
  constexpr int count = Octet<IsBitmap>::count;
  const uint32_t number = blockIdx.x * teams + threadIdx.x / octet_lanes;
  const bool exists = number < arguments.all_segments;
  uint32_t line = exists ? number : 0;
  const uint32_t segment = arguments.segments.divide(line);
  uint32_t item = line;
  const uint32_t row = arguments.rows.divide(item);
  Octet<IsBitmap> octet(arguments.a, arguments.k, item, row, segment, threadIdx.x & (arguments.lanes - 1));
  if (!exists || octet.cols <= 0) return;
  if (!octet.is_sound) {
    octet.weights[0] = NAN;
    report_bad_row(arguments.bad_row, item, arguments.first_row + row);
  }
  const auto index = static_cast<uint32_t>(octet.first_col / 8);
  if (!IsBitmap)
    arguments.positions[line * arguments.positions_row_bytes + index] = static_cast<std::byte>(octet.pattern);
  std::byte* to = arguments.values + line * arguments.values_row_bytes;
  if (arguments.a.type == LACUNA_F32) {
    const auto chunks = bits_as<std::array<Chunk, count / 4>>(octet.weights);
    LACUNA_UNROLL
    for (int i = 0; i < count / 4; ++i) arch::store_global(to + (index * count / 4 + i) * chunk_bytes, chunks[i]);
  } else {
    Words<count / 2> pairs;
    LACUNA_UNROLL
    for (int i = 0; i < count; i += 2) pairs.word[i / 2] = octet.rounded_pair(arguments.a.type, i);
    arch::store_global(to + index * sizeof pairs, pairs);
  }
}

}  // namespace

AnyProduct expanded(const CompactProduct& panel, const Panels& panels, const DeviceTraits& device,
                    const LaunchContext& context) {
  const Compact& a = panel.a;
  const int64_t items = a.pattern.batch_stride == 0 ? 1 : panel.batch;
  const auto rows_at = [&](std::byte* data, lacuna_type type, int64_t row_bytes) {
    const int64_t stride = row_bytes / size_of(type);
    return View{data, type, false, stride, 1, items > 1 ? panel.m * stride : 0};
  };
  const View values = rows_at(context.workspace + panels.plain.workspace_bytes, a.type, panels.values_row_bytes);
  const View positions =
      rows_at(values.data + items * panel.m * panels.values_row_bytes, LACUNA_I8, panels.positions_row_bytes);
  const ExpansionArguments arguments{.a = a,
                                     .k = panel.k,
                                     .values = values.data,
                                     .positions = positions.data,
                                     .values_row_bytes = static_cast<uint32_t>(panels.values_row_bytes),
                                     .positions_row_bytes = static_cast<uint32_t>(panels.positions_row_bytes),
                                     .segments = Divisor(a.segments),
                                     .rows = Divisor(panel.m),
                                     .all_segments = static_cast<uint32_t>(items * panel.m * a.segments),
                                     .lanes = static_cast<uint32_t>(device.facts().lanes),
                                     .first_row = panel.stored.first_row,
                                     .bad_row = context.bad_row};
  const auto blocks = ceil_div<uint32_t>(arguments.all_segments, teams);
  if (a.is_bitmap) {
    arch::launch<expand_panel<true>>(blocks, team_threads, 0, context.stream, arguments);
    return with_a(panel, Arrays(values));
  }
  arch::launch<expand_panel<false>>(blocks, team_threads, 0, context.stream, arguments);
  return with_a(panel, Arrays(with_values({.pattern = positions}, values)));
}

}  // namespace lacuna
