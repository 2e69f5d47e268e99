// Writes the weights of a compact matrix as plain 2:4 or dense, with aligned rows.
#include "kernels/expansion.hpp"
#include "kernels/launch.hpp"
#include "kernels/operands/octets.hpp"
#include "kernels/shared/bad_rows.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna {
namespace {

constexpr int teams = team_threads / octet_lanes;
constexpr int team_segments = 4;

struct ExpansionArguments {
  Compact a;
  int64_t k;
  std::byte* values;
  std::byte* positions;
  uint32_t values_row_bytes;
  uint32_t positions_row_bytes;
  Divisor row_stretches;
  Divisor rows;
  uint32_t stretches;  // one for each team
  uint32_t lanes;      // of a wave
  int64_t first_row;
  BadRow* bad_row;
};

struct SegmentPlace {
  uint32_t item;
  uint32_t row;
  uint32_t line;  // of the panel's batch
  uint32_t segment;
};

template <bool IsBitmap>
LACUNA_DEVICE void store(const Octet<IsBitmap>& octet, const SegmentPlace& place, const ExpansionArguments& arguments) {
  constexpr int count = Octet<IsBitmap>::count;
  constexpr uint32_t nan = 0x7fff7fff;  // in each of the types
  if (octet.cols <= 0) return;
  if (!octet.is_sound) report_bad_row(arguments.bad_row, place.item, arguments.first_row + place.row);
  const auto index = static_cast<uint32_t>(octet.first_col / 8);
  if (!IsBitmap)
    arguments.positions[place.line * arguments.positions_row_bytes + index] = static_cast<std::byte>(octet.pattern);
  std::byte* to = arguments.values + place.line * arguments.values_row_bytes;
  if (arguments.a.type == LACUNA_F32) {
    LACUNA_UNROLL
    for (int first = 0; first < count; first += 4) {
      Chunk chunk;
      LACUNA_UNROLL
      for (int i = 0; i < 4; ++i) chunk.word[i] = bits_as<uint32_t>(octet.weight(arguments.a, first + i));
      if (!octet.is_sound) chunk.word[0] = nan;
      arch::store_global(to + (index * count + first) * 4, chunk);
    }
  } else {
    auto pairs = octet.pairs(arguments.a);
    if (!octet.is_sound) pairs.word[0] = nan & 0xffff;
    arch::store_global(to + index * sizeof pairs, pairs);
  }
}

// A team takes some neighbouring segments of a row.
template <bool IsBitmap>
LACUNA_KERNEL(team_threads, 4, 64)
void expand_panel(const LACUNA_GRID_CONSTANT ExpansionArguments arguments) {
  const uint32_t number = blockIdx.x * teams + threadIdx.x / octet_lanes;
  const unsigned lane = threadIdx.x & (arguments.lanes - 1);
  SegmentPlace place{.item = 0, .row = 0, .line = number < arguments.stretches ? number : 0, .segment = 0};
  place.segment = arguments.row_stretches.divide(place.line) * team_segments;
  place.item = place.line;
  place.row = arguments.rows.divide(place.item);
  const auto exists = [&](int i) { return place.segment + i < static_cast<uint32_t>(arguments.a.segments); };
  arch::wait_for_earlier_kernels();
  const auto segment = [&](int i) { return place.segment + (exists(i) ? i : 0); };
  const Compact& a = arguments.a;
  Octet<IsBitmap> octets[team_segments];
  if constexpr (IsBitmap) {
    // Each lane finds the values of one word of the masks, and four lanes then share that word.
    constexpr int words = octet_lanes / team_segments;
    const BitmapPart<words> part(a, arguments.k, place.item, place.row, segment(lane % octet_lanes / words), lane);
    const auto first = bits_as<Words<2>>(part.is_sound ? part.first : int64_t{-1});
    LACUNA_UNROLL
    for (int i = 0; i < team_segments; ++i) {
      const auto of_word = [&](uint32_t own) {
        return arch::of_group_lane<octet_lanes>(own, i * words + lane % octet_lanes / 4);
      };
      const uint32_t bits = of_word(part.bits);
      const auto start = bits_as<int64_t>(Words<2>{of_word(first.word[0]), of_word(first.word[1])});
      const unsigned shift = lane % 4 * 8;
      octets[i] = {arguments.k, int64_t{segment(i)} * segment_cols + lane % octet_lanes * 8};
      octets[i].is_sound = start >= 0;
      octets[i].load_values(a, place.item, place.row, start + arch::count_bits(bits & ((1U << shift) - 1)),
                            bits >> shift & 0xff);
    }
  } else {
    LACUNA_UNROLL
    for (int i = 0; i < team_segments; ++i) octets[i] = {a, arguments.k, place.item, place.row, segment(i), lane};
  }
  LACUNA_UNROLL
  for (int i = 0; i < team_segments; ++i) {
    if (number < arguments.stretches && exists(i)) store(octets[i], place, arguments);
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
  const int64_t row_stretches = ceil_div<int64_t>(a.segments, team_segments);
  const arch::LaunchOptions options{device.facts().has_dependent_launch};
  const ExpansionArguments arguments{.a = a,
                                     .k = panel.k,
                                     .values = values.data,
                                     .positions = positions.data,
                                     .values_row_bytes = static_cast<uint32_t>(panels.values_row_bytes),
                                     .positions_row_bytes = static_cast<uint32_t>(panels.positions_row_bytes),
                                     .row_stretches = Divisor(row_stretches),
                                     .rows = Divisor(panel.m),
                                     .stretches = static_cast<uint32_t>(items * panel.m * row_stretches),
                                     .lanes = static_cast<uint32_t>(device.facts().lanes),
                                     .first_row = panel.stored.first_row,
                                     .bad_row = context.bad_row};
  const auto blocks = ceil_div<uint32_t>(arguments.stretches, teams);
  if (a.is_bitmap) {
    arch::launch<expand_panel<true>>(blocks, team_threads, 0, context.stream, arguments, options);
    return with_a(panel, Arrays(values));
  }
  arch::launch<expand_panel<false>>(blocks, team_threads, 0, context.stream, arguments, options);
  return with_a(panel, Arrays(with_values({.pattern = positions}, values)));
}

}  // namespace lacuna
