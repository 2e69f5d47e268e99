// Checks, prunes and compresses 8- and 16-bit types at the speed of memory. A thread loads a whole patch in wide
// accesses before it uses any, with neighbouring lanes along the dense matrix's contiguous axis.
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "arch/device.hpp"
#include "formats/patch.hpp"
#include "kernels/convert/groups.hpp"

namespace lacuna::formats {
namespace {

constexpr int threads = 256;
constexpr int64_t most_blocks = (int64_t{1} << 32) / threads - 1;  // AMD counts a grid's threads in 32 bits

// A block's patches. A column-major block is square, since it reads down the columns and writes along the rows.
template <bool ColumnMajor>
constexpr int block_down = ColumnMajor ? 16 : 4;
template <bool ColumnMajor>
constexpr int block_across = threads / block_down<ColumnMajor>;

struct Arguments {
  FormatJob job;
  Encoding encoding;
  uint32_t blocks_down;
  uint32_t blocks_across;
};

// Count elements that move as one access.
template <class Bits, int Count>
struct Run {
  static constexpr int per_word = 4 / sizeof(Bits);
  Words<Count / per_word> words;

  [[nodiscard]] LACUNA_DEVICE Bits get(int i) const {
    return words.word[i / per_word] >> 32 / per_word * (i % per_word);
  }
  LACUNA_DEVICE void load(const Bits* from) {
    words = arch::load_global<decltype(words)>(reinterpret_cast<const std::byte*>(from));
  }
  LACUNA_DEVICE void store(Bits* to) const { arch::store_global(reinterpret_cast<std::byte*>(to), words); }
  // The place must still hold zero.
  LACUNA_DEVICE void put(int i, Bits bits) {
    words.word[i / per_word] |= uint32_t{bits} << 32 / per_word * (i % per_word);
  }
};

// A patch as it lies in dense memory.
template <class Bits, bool ColumnMajor>
struct Patch {
  static constexpr int lines = ColumnMajor ? patch_cols : patch_rows;
  using Line = Run<Bits, ColumnMajor ? patch_rows : patch_cols>;
  Line line[lines];

  static LACUNA_DEVICE Bits* line_at(const View& view, const Place& place, int index) {
    return element_at<Bits>(view, place) + index * (ColumnMajor ? view.col_stride : view.row_stride);
  }

  LACUNA_DEVICE void load(const View& view, const Place& place) {
    LACUNA_UNROLL
    for (int i = 0; i < lines; ++i) line[i].load(line_at(view, place, i));
  }

  LACUNA_DEVICE void store(const View& view, const Place& place) const {
    LACUNA_UNROLL
    for (int i = 0; i < lines; ++i) line[i].store(line_at(view, place, i));
  }

  [[nodiscard]] LACUNA_DEVICE Tile<Bits> tile(int half) const {
    Tile<Bits> tile;
    LACUNA_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int col = 4 * half + i % 4;
      tile.at[i / 4].at[i % 4] = ColumnMajor ? line[col % lines].get(i / 4) : line[i / 4].get(col);
    }
    return tile;
  }

  LACUNA_DEVICE void put(int row, int half, const Group<Bits>& group) {
    LACUNA_UNROLL
    for (int i = 0; i < 4; ++i) {
      line[ColumnMajor ? 4 * half + i : row].put(ColumnMajor ? row : 4 * half + i, group.at[i]);
    }
  }
};

template <class Bits>
struct CompressedPatch {
  Run<Bits, 4> values[patch_rows];
  uint32_t positions;  // a byte for each row

  [[nodiscard]] LACUNA_DEVICE Compressed<Bits> get(int row, int half) const {
    return {values[row].get(2 * half), values[row].get(2 * half + 1), positions >> (8 * row + 4 * half) & 15};
  }

  LACUNA_DEVICE void put(int row, int half, const Compressed<Bits>& group) {
    values[row].put(2 * half, group.first);
    values[row].put(2 * half + 1, group.second);
    positions |= group.nibble << (8 * row + 4 * half);
  }

  LACUNA_DEVICE void store(const Structured& arrays, const Place& place) const {
    Bits* first_value = values_at<Bits>(arrays, place);
    uint8_t* first_byte = positions_at(arrays, place);
    LACUNA_UNROLL
    for (int row = 0; row < patch_rows; ++row) {
      values[row].store(first_value + row * arrays.values_row_stride);
      first_byte[row * arrays.positions_row_stride] = positions >> 8 * row;
    }
  }
};

// One more slot in each line of the square spreads its columns over the banks.
constexpr int exchange_pitch = block_down<true> + 1;
template <class Bits, bool ColumnMajor>
constexpr int exchange_bytes = ColumnMajor ? block_across<true> * exchange_pitch * sizeof(CompressedPatch<Bits>) : 0;

// Hands each patch to the thread that has it when lanes run along the rows.
template <class Bits>
LACUNA_DEVICE CompressedPatch<Bits> exchanged(const CompressedPatch<Bits>& patch) {
  std::byte* slots = arch::shared_memory<exchange_bytes<Bits, true>>();
  const unsigned inner = threadIdx.x % block_down<true>;
  const unsigned outer = threadIdx.x / block_down<true>;
  arch::store_shared(slots + (outer * exchange_pitch + inner) * sizeof patch, patch);
  __syncthreads();
  return arch::load_shared<CompressedPatch<Bits>>(slots + (inner * exchange_pitch + outer) * sizeof patch);
}

template <bool ColumnMajor>
LACUNA_DEVICE Place place_of_thread(const Arguments& arguments, bool lanes_downwards) {
  const uint32_t inner_count = ColumnMajor ? arguments.blocks_down : arguments.blocks_across;
  const uint32_t outer_count = ColumnMajor ? arguments.blocks_across : arguments.blocks_down;
  const uint32_t line = blockIdx.x / inner_count;
  const int64_t inner = blockIdx.x % inner_count;
  const int64_t outer = line % outer_count;
  constexpr int down = block_down<ColumnMajor>;
  constexpr int across = block_across<ColumnMajor>;
  const unsigned thread_down = lanes_downwards ? threadIdx.x % down : threadIdx.x / across;
  const unsigned thread_across = lanes_downwards ? threadIdx.x / down : threadIdx.x % across;
  return {line / outer_count, ((ColumnMajor ? inner : outer) * down + thread_down) * patch_rows,
          ((ColumnMajor ? outer : inner) * across + thread_across) * patch_cols};
}

LACUNA_DEVICE bool is_inside(const Place& place, const Dimensions& extents) {
  return place.row < extents.rows && place.col < extents.cols;
}

template <class Bits, bool ColumnMajor>
LACUNA_DEVICE void check_patch(const Patch<Bits, ColumnMajor>& patch, Place place, const Arguments& arguments) {
  const FormatJob& job = arguments.job;
  const uint32_t left = crowded_rows(patch.tile(0), arguments.encoding);
  const uint32_t right = crowded_rows(patch.tile(1), arguments.encoding);
  if ((left | right) == 0) return;
  const uint64_t first = smaller(first_group(job.extents, place, left),
                                 first_group(job.extents, {place.item, place.row, place.col + 4}, right));
  atomicMin(reinterpret_cast<unsigned long long*>(job.first_bad), static_cast<unsigned long long>(first));
}

template <bool ByTiles, class Bits, bool ColumnMajor>
LACUNA_DEVICE CompressedPatch<Bits> compress_patch(const Patch<Bits, ColumnMajor>& patch, const Encoding& encoding) {
  CompressedPatch<Bits> result{};
  LACUNA_UNROLL
  for (int half = 0; half < 2; ++half) {
    const Group<Compressed<Bits>> groups = compress_tile(patch.tile(half), ByTiles, encoding);
    LACUNA_UNROLL
    for (int row = 0; row < 4; ++row) result.put(row, half, groups.at[row]);
  }
  return result;
}

template <bool ColumnMajor, class Bits>
LACUNA_DEVICE Patch<Bits, ColumnMajor> expand_patch(const CompressedPatch<Bits>& patch) {
  Patch<Bits, ColumnMajor> result{};
  LACUNA_UNROLL
  for (int i = 0; i < 8; ++i) result.put(i % 4, i / 4, expanded(patch.get(i % 4, i / 4)));
  return result;
}

template <class Bits, bool ColumnMajor, bool ByTiles>
LACUNA_KERNEL(threads, ByTiles ? 3 : 4, 64)
void format_streaming(const LACUNA_GRID_CONSTANT Arguments arguments) {
  const FormatJob& job = arguments.job;
  if (is_cancelled(job)) return;
  Place place = place_of_thread<ColumnMajor>(arguments, ColumnMajor);
  Patch<Bits, ColumnMajor> patch{};
  if (is_inside(place, job.extents)) patch.load(job.dense, place);
  if (!ByTiles && job.task == FormatTask::check) return check_patch(patch, place, arguments);

  CompressedPatch<Bits> result = compress_patch<ByTiles>(patch, arguments.encoding);
  if (job.task == FormatTask::prune) {
    if (is_inside(place, job.extents)) expand_patch<ColumnMajor>(result).store(job.pruned, place);
    return;
  }
  if constexpr (ColumnMajor) {
    result = exchanged(result);
    place = place_of_thread<true>(arguments, false);
  }
  if (is_inside(place, job.extents)) result.store(job.arrays, place);
}

bool starts_runs(const void* data, int64_t line_stride, int64_t batch_stride, int64_t run, lacuna_type type) {
  return reinterpret_cast<uintptr_t>(data) % (run * size_of(type)) == 0 && line_stride % run == 0 &&
         batch_stride % run == 0;
}

bool has_whole_lines(const View& view, bool column_major) {
  return column_major
             ? view.row_stride == 1 && starts_runs(view.data, view.col_stride, view.batch_stride, patch_rows, view.type)
             : view.col_stride == 1 &&
                   starts_runs(view.data, view.row_stride, view.batch_stride, patch_cols, view.type);
}

bool can_stream(const FormatJob& job, bool column_major) {
  if (size_of(job.dense.type) > 2 || job.extents.rows % patch_rows != 0 || job.extents.cols % patch_cols != 0 ||
      !has_whole_lines(job.dense, column_major)) {
    return false;
  }
  if (job.task == FormatTask::prune) return has_whole_lines(job.pruned, column_major);
  if (job.task != FormatTask::compress) return job.task == FormatTask::check;
  const Structured& arrays = job.arrays;
  return starts_runs(arrays.values, arrays.values_row_stride, arrays.values_batch_stride, 4, arrays.type);
}

template <class Bits, bool ColumnMajor>
bool try_launch(const FormatJob& job, void* stream) {
  const auto down = ceil_div<int64_t>(job.extents.rows, block_down<ColumnMajor> * patch_rows);
  const auto across = ceil_div<int64_t>(job.extents.cols, block_across<ColumnMajor> * patch_cols);
  const int64_t blocks = down * across * job.extents.batch;
  if (blocks > most_blocks) return false;
  const Arguments arguments{.job = job,
                            .encoding = encoding_of(job.dense.type),
                            .blocks_down = static_cast<uint32_t>(down),
                            .blocks_across = static_cast<uint32_t>(across)};
  constexpr int shared_bytes = exchange_bytes<Bits, ColumnMajor>;
  if (job.by_tiles) {
    arch::launch<format_streaming<Bits, ColumnMajor, true>>(blocks, threads, shared_bytes, stream, arguments);
  } else {
    arch::launch<format_streaming<Bits, ColumnMajor, false>>(blocks, threads, shared_bytes, stream, arguments);
  }
  return true;
}

template <class Bits>
bool try_launch(const FormatJob& job, bool column_major, void* stream) {
  return column_major ? try_launch<Bits, true>(job, stream) : try_launch<Bits, false>(job, stream);
}

}  // namespace
}  // namespace lacuna::formats

bool lacuna::try_streaming(const FormatJob& job, void* stream) {
  const bool column_major = formats::is_column_major(job.dense);
  if (!formats::can_stream(job, column_major)) return false;
  return size_of(job.dense.type) == 2 ? formats::try_launch<uint16_t>(job, column_major, stream)
                                      : formats::try_launch<uint8_t>(job, column_major, stream);
}
