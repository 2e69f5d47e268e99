// Divides the columns of a grouped product among blocks, although the host cannot know the groups' sizes.
//
// Group g's tiles take the slots from begin / Cols + g on. Those ranges never meet, so n / Cols + groups slots hold
// them all, and a block finds its group by a short search. The blocks of the slots between them have nothing to do.
#pragma once

#include "common/search.hpp"
#include "kernels/shared/bad_rows.hpp"

namespace lacuna {

struct ColumnTile {
  int64_t item;
  int64_t first;
  int64_t end;  // of the group; the tile is empty unless this is past its first column
};

// The ends may hold anything, and the tile still lies within the n columns.
template <int Cols>
LACUNA_DEVICE ColumnTile tile_in_slot(const Indices& ends, int64_t groups, int64_t n, int64_t slot) {
  const auto begin_of = [&](int64_t group) -> int64_t {
    const uint64_t begin = group == 0 ? 0 : ends.stored(0, group - 1);
    return begin < static_cast<uint64_t>(n) ? begin : n;
  };
  const int64_t lowest = slot > n / Cols ? slot - n / Cols : 0;
  const int64_t later = (slot < groups ? slot : groups - 1) - lowest;
  const int64_t group = lowest + partition_point(later, [&](int64_t i) {
                          return begin_of(lowest + i + 1) / Cols + lowest + i + 1 <= slot;
                        });
  return {group, begin_of(group) % Cols + (slot - group) * Cols, begin_of(group + 1)};
}

// The search may pass a bad end by, so one thread for each slot judges the group of that number.
LACUNA_DEVICE void check_group(const Indices& ends, int64_t groups, int64_t n, int64_t group, BadRow* note) {
  if (group >= groups) return;
  const int64_t end = ends.stored(0, group);
  if (end < 0 || end > n || (group > 0 && end < ends.stored(0, group - 1)))
    report_bad_row(note, group, BadRow::of_group_end);
}

}  // namespace lacuna
