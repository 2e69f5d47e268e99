// A compact matrix is unpacked a panel at a time, and the kernels for plain 2:4 or dense multiply that.
#include "host/compact.hpp"

#include <algorithm>
#include <mutex>

#include "host/panels.hpp"
#include "host/products.hpp"

namespace lacuna::host {
namespace {

constexpr int64_t least_steps = 64;        // of a thread
constexpr int64_t panel_bytes = 4 << 20;   // it stays in the cache, and repays packing B once more
constexpr int64_t least_panel_rows = 192;  // a whole number of every kernel's blocks

// One batch item of a product, from a column of D on.
CompactProduct part_of(CompactProduct product, int64_t item, int64_t first_col, int64_t cols) {
  product.a = rows_from(product.a, item, 0);
  if (product.k > 0) begin_at(product.b, item, 0, first_col);
  for (View* view : views_like_d(product)) begin_at(*view, item, 0, first_col);
  product.n = cols;
  product.batch = 1;
  return product;
}

void multiply_item(const CompactProduct& product, int kernel, Team& team) {
  const Compact& a = product.a;
  if (!a.is_bitmap && a.codes == LACUNA_CODES_NONE)
    return multiply(with_a(product, with_values(a, a.values)), kernel, team);
  const int64_t length = a.is_bitmap ? product.k : values_per_row(product.k);
  const int64_t row_bytes = std::max<int64_t>(length * size_of(a.type), 1);
  const int64_t height = std::min(product.m, round_up(ceil_div(panel_bytes, row_bytes), least_panel_rows));
  const View unpacked{team.panel(height * row_bytes), a.type, false, length, 1, 0};
  for (int64_t row = 0; row < product.m; row += height) {
    const CompactProduct panel = panel_of(product, row, std::min(height, product.m - row));
    unpack_panel(panel.a, panel.m, panel.k, unpacked, team);
    if (a.is_bitmap) {
      multiply(with_a(panel, unpacked), kernel, team);
    } else {
      multiply(with_a(panel, with_values(panel.a, unpacked)), kernel, team);
    }
  }
}

}  // namespace

void run_compact_job(const CompactJob& job, Team& team) {
  std::mutex mutex;
  team.for_ranges(job.steps(), team.threads_for(job.steps(), least_steps), [&](int64_t step, int64_t end, int) {
    const CompactJob own = job;  // no store can change a copy, so its fields stay in registers
    while (step < end && own.run(step)) ++step;
    if (step == end) return;
    const std::scoped_lock lock(mutex);
    *job.first_bad = static_cast<int64_t>(std::min<uint64_t>(*job.first_bad, step));
  });
}

void multiply(const CompactProduct& product, int kernel, Team& team) {
  const Indices& ends = product.call.group_ends;
  for (int64_t item = 0; item < product.batch; ++item) {
    const int64_t first = ends.data != nullptr && item > 0 ? ends.stored(0, item - 1) : 0;
    const int64_t end = ends.data != nullptr ? ends.stored(0, item) : product.n;
    if (end > first) multiply_item(part_of(product, item, first, end - first), kernel, team);
  }
}

}  // namespace lacuna::host
