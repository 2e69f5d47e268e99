// A job, one patch at a time, for any type, shape and strides. A patch is two tiles side by side: the least that
// holds whole tiles and whole bytes of positions, so that patches never write to the same place.
#pragma once

#include <cstdint>

#include "formats/job.hpp"
#include "formats/tile.hpp"

namespace lacuna::formats {

inline constexpr int patch_rows = 4;
inline constexpr int patch_cols = 8;

// The first element of a patch or of a tile.
struct Place {
  int64_t item;
  int64_t row;
  int64_t col;
};

LACUNA_HOST_DEVICE bool is_column_major(const View& view) {
  return view.row_stride != 0 && view.row_stride < view.col_stride;
}

template <class Bits>
LACUNA_HOST_DEVICE Bits* element_at(const View& view, const Place& place) {
  return reinterpret_cast<Bits*>(view.data) + view.index(place.item, place.row, place.col);
}

template <class Bits>
LACUNA_HOST_DEVICE Bits* values_at(const Structured& arrays, const Place& place) {
  return reinterpret_cast<Bits*>(arrays.values) + place.item * arrays.values_batch_stride +
         place.row * arrays.values_row_stride + (place.col >> 1);
}

LACUNA_HOST_DEVICE uint8_t* positions_at(const Structured& arrays, const Place& place) {
  return arrays.positions + place.item * arrays.positions_batch_stride + place.row * arrays.positions_row_stride +
         (place.col >> 3);
}

LACUNA_HOST_DEVICE bool is_cancelled(const FormatJob& job) {
  return job.task == FormatTask::compress && job.first_bad != nullptr && *job.first_bad != -1;
}

// The index of the first of a tile's groups that `bad` has a bit for, or none_bad.
LACUNA_HOST_DEVICE uint64_t first_group(const Dimensions& extents, const Place& place, uint32_t bad) {
  if (bad == 0) return none_bad;
  int64_t row = place.row;
  for (; (bad & 1) == 0; bad >>= 1) ++row;
  return (place.item * extents.rows + row) * ceil_div<int64_t>(extents.cols, 4) + place.col / 4;
}

template <class Bits>
LACUNA_HOST_DEVICE uint32_t crowded_rows(const Tile<Bits>& tile, const Encoding& encoding) {
  uint32_t crowded = 0;
  LACUNA_UNROLL_ANYWHERE
  for (int row = 0; row < 4; ++row) {
    if (has_more_than_two(keys_of(tile.at[row], encoding))) crowded |= 1U << row;
  }
  return crowded;
}

// A tile, and how much of it lies inside the matrix. The rest reads as zeros.
struct Window {
  Place place;
  int rows;
  int cols;
};

template <class Bits>
LACUNA_HOST_DEVICE Tile<Bits> load_tile(const View& view, const Window& window) {
  const Bits* first = element_at<Bits>(view, window.place);
  Tile<Bits> tile{};
  LACUNA_UNROLL_ANYWHERE
  for (int i = 0; i < 16; ++i) {
    if (i / 4 >= window.rows || i % 4 >= window.cols) continue;
    const Bits bits = first[view.index(0, i / 4, i % 4)];
    tile.at[i / 4].at[i % 4] = pick(view.conjugate, conjugated(bits), bits);
  }
  return tile;
}

template <class Bits>
LACUNA_HOST_DEVICE void store_tile(const View view, const Window& window, const Tile<Bits>& tile) {
  Bits* first = element_at<Bits>(view, window.place);
  LACUNA_UNROLL_ANYWHERE
  for (int i = 0; i < 16; ++i) {
    if (i / 4 < window.rows && i % 4 < window.cols) first[view.index(0, i / 4, i % 4)] = tile.at[i / 4].at[i % 4];
  }
}

template <class Bits>
LACUNA_HOST_DEVICE Tile<Bits> expand_tile(const Structured& arrays, const Window& window) {
  Tile<Bits> tile{};
  LACUNA_UNROLL_ANYWHERE
  for (int row = 0; row < 4; ++row) {
    if (row >= window.rows) continue;
    const Place place{window.place.item, window.place.row + row, window.place.col};
    const Bits* values = values_at<Bits>(arrays, place);
    const Compressed<Bits> group{values[0], values[1], *positions_at(arrays, place) >> (place.col & 4) & 15U};
    tile.at[row] = expanded(group);
  }
  return tile;
}

// The first tile of a patch leaves an empty group in each high nibble, which the second one, if there is one, replaces.
template <class Bits>
LACUNA_HOST_DEVICE void store_compressed(const Structured arrays, const Window& window,
                                         const Group<Compressed<Bits>>& groups) {
  LACUNA_UNROLL_ANYWHERE
  for (int row = 0; row < 4; ++row) {
    if (row >= window.rows) continue;
    const Place place{window.place.item, window.place.row + row, window.place.col};
    const Compressed<Bits> group = groups.at[row];
    Bits* values = values_at<Bits>(arrays, place);
    values[0] = group.first;
    values[1] = group.second;
    uint8_t& byte = *positions_at(arrays, place);
    byte = (place.col & 4) == 0 ? group.nibble | empty_nibble << 4 : (byte & 15) | group.nibble << 4;
  }
}

// FNUZ has no -0, and keeps its one NaN in that place.
LACUNA_HOST_DEVICE uint8_t recoded(uint8_t code, FormatTask task, const Encoding& ocp) {
  constexpr uint8_t fnuz_nan = 0x80;
  constexpr uint8_t ocp_nan = 0x7f;
  if (task == FormatTask::to_ocp) return code == fnuz_nan ? ocp_nan : code;
  const uint32_t key = key_of(code, ocp);
  if (key > ocp.largest) return fnuz_nan;
  return key == 0 ? 0 : code;
}

// Returns a bit for each row that holds an infinity, if that is the task.
LACUNA_HOST_DEVICE uint32_t run_fp8_task(FormatTask task, Tile<uint8_t>& tile, const Encoding& ocp) {
  uint32_t infinite = 0;
  LACUNA_UNROLL_ANYWHERE
  for (int i = 0; i < 16; ++i) {
    uint8_t& code = tile.at[i / 4].at[i % 4];
    if (key_of(code, ocp) == ocp.largest + 1) infinite |= 1U << i / 4;
    code = recoded(code, task, ocp);
  }
  return infinite;
}

// Returns a bit for each row of the tile that the task looks for.
template <class Bits>
LACUNA_HOST_DEVICE uint32_t run_on_tile(const FormatJob& job, const Window& window, const Encoding& encoding) {
  Tile<Bits> tile =
      job.task == FormatTask::expand ? expand_tile<Bits>(job.arrays, window) : load_tile<Bits>(job.dense, window);
  if (job.task == FormatTask::check) return crowded_rows(tile, encoding);
  if (job.task == FormatTask::prune || job.task == FormatTask::compress) {
    const Group<Compressed<Bits>> groups = compress_tile(tile, job.by_tiles, encoding);
    if (job.task == FormatTask::compress) {
      store_compressed(job.arrays, window, groups);
      return 0;
    }
    LACUNA_UNROLL_ANYWHERE
    for (int row = 0; row < 4; ++row) tile.at[row] = expanded(groups.at[row]);
  } else if constexpr (sizeof(Bits) == 1) {
    const uint32_t infinite = job.task == FormatTask::expand ? 0 : run_fp8_task(job.task, tile, encoding);
    if (job.task == FormatTask::find_infinity) return infinite;
  }
  store_tile(job.task == FormatTask::prune ? job.pruned : job.dense, window, tile);
  return 0;
}

// Returns the index of the first group of the patch that the task looks for, or none_bad. The job is asked for at each
// tile, so that a kernel need not keep all that follows from it in registers.
template <class Bits, class GetJob>
LACUNA_HOST_DEVICE uint64_t run_on_patch(GetJob get_job, const Place& patch, const Encoding& encoding) {
  const int64_t end = smaller(patch.col + patch_cols, get_job().extents.cols);
  uint64_t first = none_bad;
  LACUNA_ROLLED_ANYWHERE
  for (Place place = patch; place.col < end; place.col += 4) {
    const FormatJob& job = get_job();
    const Window window{place, static_cast<int>(smaller<int64_t>(job.extents.rows - place.row, 4)),
                        static_cast<int>(smaller<int64_t>(end - place.col, 4))};
    first = smaller(first, first_group(job.extents, place, run_on_tile<Bits>(job, window, encoding)));
  }
  return first;
}

}  // namespace lacuna::formats
