#include "host/formats.hpp"

#include <algorithm>
#include <cstdint>

#include "formats/patch.hpp"

namespace lacuna::host {
namespace {

using namespace formats;

// Its lines are long enough to stream in either order of the dense matrix, and all of them fit the cache.
constexpr int64_t block_rows = 32;
constexpr int64_t block_cols = 512;
constexpr int64_t blocks_per_thread = 4;

template <class Bits>
uint64_t run_on_block(const FormatJob job, const Place& block, const Encoding encoding) {
  const int64_t row_end = std::min(block.row + block_rows, job.extents.rows);
  const int64_t col_end = std::min(block.col + block_cols, job.extents.cols);
  uint64_t first = none_bad;
  for (int64_t row = block.row; row < row_end; row += patch_rows) {
    for (int64_t col = block.col; col < col_end; col += patch_cols) {
      first = std::min(first,
                       run_on_patch<Bits>([&]() -> const FormatJob& { return job; }, {block.item, row, col}, encoding));
    }
  }
  return first;
}

}  // namespace

void run_format_job(const FormatJob& job, int threads) {
  if (is_cancelled(job)) return;
  decltype(&run_on_block<uint8_t>) run = nullptr;
  with_bits_of(job.dense.type, [&](auto bits) { run = run_on_block<decltype(bits)>; });
  const Encoding encoding = encoding_of(job.dense.type);
  const int64_t down = ceil_div(job.extents.rows, block_rows);
  const int64_t across = ceil_div(job.extents.cols, block_cols);
  const int64_t blocks = job.extents.batch * down * across;
  uint64_t first = none_bad;
#pragma omp parallel for num_threads(threads) if (blocks >= blocks_per_thread * threads) reduction(min : first)
  for (int64_t block = 0; block < blocks; ++block) {
    const Place place{block / across / down, block / across % down * block_rows, block % across * block_cols};
    first = std::min(first, run(job, place, encoding));
  }
  if (first != none_bad) *job.first_bad = static_cast<int64_t>(first);
}

}  // namespace lacuna::host
