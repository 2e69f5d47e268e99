#include "host/formats.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "formats/patch.hpp"
#include "host/cpu.hpp"

namespace lacuna::host {
namespace {

using namespace formats;

// Its lines are long enough to stream in either order of the dense matrix, and all of them fit the cache.
constexpr int64_t block_rows = 32;
constexpr int64_t block_cols = 512;
constexpr int64_t blocks_per_thread = 4;

// The strip rule along a row, in a loop that the compiler vectorises for 16- and 32-bit types.
template <class Bits>
LACUNA_INLINED inline void compress_run(const Bits* __restrict dense, Bits* __restrict values,
                                        uint8_t* __restrict positions, int64_t bytes, const Encoding encoding) {
  for (int64_t i = 0; i < bytes; ++i) {
    const Group<Bits> low{{dense[8 * i], dense[8 * i + 1], dense[8 * i + 2], dense[8 * i + 3]}};
    const Group<Bits> high{{dense[8 * i + 4], dense[8 * i + 5], dense[8 * i + 6], dense[8 * i + 7]}};
    const Compressed<Bits> first = two_largest(low, keys_of(low, encoding));
    const Compressed<Bits> second = two_largest(high, keys_of(high, encoding));
    values[4 * i] = first.first;
    values[4 * i + 1] = first.second;
    values[4 * i + 2] = second.first;
    values[4 * i + 3] = second.second;
    positions[i] = first.nibble | second.nibble << 4;
  }
}

// Returns the column from which the block's rows are still to do.
template <class Bits>
int64_t compress_by_rows(const FormatJob& job, const Place& block, int64_t row_end, int64_t col_end,
                         const Encoding& encoding) {
  if constexpr (!is_complex_bits<Bits>) {
    if (job.task == FormatTask::compress && !job.by_tiles && job.dense.col_stride == 1 && cpu::Avx2::available()) {
      const int64_t bytes = (col_end - block.col) / patch_cols;
      cpu::Avx2::run([&]() LACUNA_INLINED {
        for (Place place = block; place.row < row_end; ++place.row) {
          compress_run(element_at<Bits>(job.dense, place), values_at<Bits>(job.arrays, place),
                       positions_at(job.arrays, place), bytes, encoding);
        }
      });
      return block.col + bytes * patch_cols;
    }
  }
  return block.col;
}

template <class Bits>
uint64_t run_on_block(const FormatJob job, const Place& block, const Encoding encoding) {
  const int64_t row_end = std::min(block.row + block_rows, job.extents.rows);
  const int64_t col_end = std::min(block.col + block_cols, job.extents.cols);
  const int64_t first_col = compress_by_rows<Bits>(job, block, row_end, col_end, encoding);
  uint64_t first = none_bad;
  for (int64_t row = block.row; row < row_end; row += patch_rows) {
    for (int64_t col = first_col; col < col_end; col += patch_cols) {
      first = std::min(first,
                       run_on_patch<Bits>([&]() -> const FormatJob& { return job; }, {block.item, row, col}, encoding));
    }
  }
  return first;
}

int64_t blocks_of(const Dimensions& extents) {
  return extents.batch * ceil_div(extents.rows, block_rows) * ceil_div(extents.cols, block_cols);
}

uint64_t run_on_blocks(const FormatJob& job, int64_t first, int64_t end) {
  decltype(&run_on_block<uint8_t>) run = nullptr;
  with_bits_of(job.dense.type, [&](auto bits) { run = run_on_block<decltype(bits)>; });
  const Encoding encoding = encoding_of(job.dense.type);
  const int64_t down = ceil_div(job.extents.rows, block_rows);
  const int64_t across = ceil_div(job.extents.cols, block_cols);
  uint64_t first_bad = none_bad;
  for (int64_t block = first; block < end; ++block) {
    const Place place{block / across / down, block / across % down * block_rows, block % across * block_cols};
    first_bad = std::min(first_bad, run(job, place, encoding));
  }
  return first_bad;
}

void report(const FormatJob& job, uint64_t first_bad) {
  if (first_bad != none_bad) *job.first_bad = static_cast<int64_t>(first_bad);
}

}  // namespace

void run_format_job(const FormatJob& job, Team& team) {
  if (is_cancelled(job)) return;
  const int64_t blocks = blocks_of(job.extents);
  std::atomic<uint64_t> first_bad = none_bad;
  team.for_ranges(blocks, team.threads_for(blocks, blocks_per_thread), [&](int64_t first, int64_t end, int /*thread*/) {
    const uint64_t found = run_on_blocks(job, first, end);
    for (uint64_t seen = first_bad; found < seen && !first_bad.compare_exchange_weak(seen, found);) continue;
  });
  report(job, first_bad);
}

void run_format_job(const FormatJob& job) {
  if (!is_cancelled(job)) report(job, run_on_blocks(job, 0, blocks_of(job.extents)));
}

}  // namespace lacuna::host
