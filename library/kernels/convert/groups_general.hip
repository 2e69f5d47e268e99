// Every task, type, shape and stride: a patch to a thread, element by element.
#include <algorithm>
#include <cstdint>

#include "arch/device.hpp"
#include "formats/patch.hpp"
#include "kernels/convert/groups.hpp"

namespace lacuna::formats {
namespace {

constexpr int threads = 256;
constexpr int64_t most_blocks = int64_t{1} << 20;

struct Arguments {
  FormatJob job;
  Encoding encoding;
  int64_t patches_down;
  int64_t patches_across;
};

// Neighbouring lanes take patches that are neighbours in the dense matrix's memory.
LACUNA_DEVICE Place place_of(const Arguments& arguments, uint64_t patch) {
  const bool downwards = is_column_major(arguments.job.dense);
  const uint64_t inner_count = downwards ? arguments.patches_down : arguments.patches_across;
  const uint64_t outer_count = downwards ? arguments.patches_across : arguments.patches_down;
  const uint64_t line = patch / inner_count;
  const auto inner = static_cast<int64_t>(patch % inner_count);
  const auto outer = static_cast<int64_t>(line % outer_count);
  return {static_cast<int64_t>(line / outer_count), (downwards ? inner : outer) * patch_rows,
          (downwards ? outer : inner) * patch_cols};
}

template <class Bits>
LACUNA_KERNEL(threads, 1, 64)
void format_general(const LACUNA_GRID_CONSTANT Arguments arguments) {
  const FormatJob& job = arguments.job;
  if (is_cancelled(job)) return;
  const int64_t patches = job.extents.batch * arguments.patches_down * arguments.patches_across;
  uint64_t first = none_bad;
  for (int64_t patch = int64_t{blockIdx.x} * threads + threadIdx.x; patch < patches;
       patch += int64_t{gridDim.x} * threads) {
    const auto fresh_job = [&]() -> const FormatJob& { return arch::fresh_arguments(arguments).job; };
    const Arguments& fresh = arch::fresh_arguments(arguments);
    first = smaller(first, run_on_patch<Bits>(fresh_job, place_of(fresh, patch), fresh.encoding));
  }
  if (first != none_bad) {
    atomicMin(reinterpret_cast<unsigned long long*>(job.first_bad), static_cast<unsigned long long>(first));
  }
}

}  // namespace
}  // namespace lacuna::formats

namespace lacuna {

void launch_format_job(const FormatJob& job, void* stream) {
  using namespace formats;
  if (try_streaming(job, stream)) return;
  const Arguments arguments{.job = job,
                            .encoding = encoding_of(job.dense.type),
                            .patches_down = ceil_div<int64_t>(job.extents.rows, patch_rows),
                            .patches_across = ceil_div<int64_t>(job.extents.cols, patch_cols)};
  const int64_t patches = job.extents.batch * arguments.patches_down * arguments.patches_across;
  const auto blocks = static_cast<unsigned>(std::min(ceil_div<int64_t>(patches, threads), most_blocks));
  with_bits_of(job.dense.type,
               [&](auto bits) { arch::launch<format_general<decltype(bits)>>(blocks, threads, 0, stream, arguments); });
}

}  // namespace lacuna
