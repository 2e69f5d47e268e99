// A block's work on some columns of a long row. Blocks divide its columns and not its entries, so that none of them
// needs another's sums.
#pragma once

#include "kernels/parcels/operands.hpp"
#include "kernels/shared/teams.hpp"

namespace lacuna::parcels {

template <Operands Kind>
using LongRowTeam = Teams<PieceSums<Kind>>;

template <Operands Kind>
LACUNA_DEVICE void multiply_long_row(const Arguments& all, uint32_t block, typename LongRowTeam<Kind>::Memory& memory) {
  const LongRowTeam<Kind> team(1, all.long_lane_bits, memory);
  const uint32_t byte = ((all.long_tiles.divide(block) << all.long_lane_bits) + team.lane()) * piece_bytes;
  arch::wait_for_earlier_kernels();
  const auto row = arch::load_global<LongRow>(reinterpret_cast<const std::byte*>(all.long_rows + block));
  const uint32_t end = byte < all.row_bytes ? row.end : 0;
  PieceSums<Kind> sums = {};
  bool is_sound = true;
  LACUNA_ROLLED
  for (uint32_t first = row.first_entry + team.group(); first < end; first += long_row_loads * team.groups()) {
    const auto exists = [&](int i) { return first + i * team.groups() < end; };
    Entry<Kind> entries[long_row_loads];
    LACUNA_UNROLL
    for (int i = 0; i < long_row_loads; ++i) entries[i] = {all, first + i * team.groups(), exists(i)};
    arch::keep_order();
    Chunk pieces[long_row_loads];
    float values[long_row_loads];
    LACUNA_UNROLL
    for (int i = 0; i < long_row_loads; ++i) {
      is_sound &= !exists(i) || entries[i].is_sound(all);
      values[i] = exists(i) ? entries[i].value(all) : 0;
      sums.load(pieces[i], arch::nth(all.b + byte, entries[i].column(all), all.b_row_bytes), exists(i));
    }
    arch::keep_order();
    LACUNA_UNROLL
    for (int i = 0; i < long_row_loads; ++i) sums.add_product(values[i], pieces[i], exists(i));
  }
  if (!is_sound) report_bad_row(all.bad_row, 0, row.row);
  team.add_up(sums);
  if (team.group() == 0 && end != 0) sums.store(all.d + (uint64_t{row.row} * all.d_row_bytes + byte), all.alpha);
}

}  // namespace lacuna::parcels
