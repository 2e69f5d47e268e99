#include "runtime/structured.hpp"

#include "common/layout.hpp"

namespace lacuna {
namespace {

struct Layout {
  int64_t values_row_stride;
  int64_t positions_row_stride;
  int64_t values_bytes;
  int64_t bytes;
};

Layout layout_of(const lacuna_2_4& arrays, lacuna_packing packing) {
  const int64_t element = size_of(arrays.type);
  const bool aligned = packing == LACUNA_PACKING_ALIGNED;
  const auto stride = [&](int64_t bytes) { return aligned ? padded_line_bytes(bytes) : bytes; };
  const auto refuse = [] { fail(LACUNA_INVALID_SIZE, "arrays is too large: its bytes overflow the address space"); };
  if (arrays.cols > (int64_t{1} << 56)) refuse();
  const int64_t values = stride(values_per_row(arrays.cols) * element) / element;
  const int64_t positions = stride(position_bytes_per_row(arrays.cols));
  // The limit is far enough below 2^63 that the estimate's rounding cannot matter.
  const auto real = [](int64_t count) { return static_cast<double>(count); };
  if (real(arrays.rows) * real(arrays.batch_count) * (real(values) * real(element) + real(positions)) > 0x1p62)
    refuse();
  const int64_t values_bytes = arrays.rows * values * arrays.batch_count * element;
  return {.values_row_stride = values,
          .positions_row_stride = positions,
          .values_bytes = values_bytes,
          .bytes = values_bytes + arrays.rows * positions * arrays.batch_count};
}

void run_on(Device& device, const Operand& dense, FormatJob job) {
  job.extents = dense.extents;
  job.dense = dense.view;
  if (!job.extents.empty()) device.run(job);
}

}  // namespace

size_t packed_bytes(const lacuna_2_4& arrays, lacuna_packing packing) { return layout_of(arrays, packing).bytes; }

void place(lacuna_2_4& arrays, lacuna_packing packing, std::byte* buffer) {
  const Layout layout = layout_of(arrays, packing);
  if (buffer == nullptr && layout.bytes > 0) fail(LACUNA_INVALID_POINTER, "buffer is NULL");
  arrays.values = buffer;
  arrays.values_row_stride = layout.values_row_stride;
  arrays.values_batch_stride = arrays.rows * layout.values_row_stride;
  arrays.positions = buffer == nullptr ? nullptr : reinterpret_cast<uint8_t*>(buffer + layout.values_bytes);
  arrays.positions_row_stride = layout.positions_row_stride;
  arrays.positions_batch_stride = arrays.rows * layout.positions_row_stride;
}

Structured structured_of(const lacuna_2_4& arrays) {
  const auto stride = [](int64_t given, int64_t extent) { return extent > 1 ? given : 0; };
  return {.values = static_cast<std::byte*>(arrays.values),
          .positions = arrays.positions,
          .type = arrays.type,
          .values_row_stride = stride(arrays.values_row_stride, arrays.rows),
          .values_batch_stride = stride(arrays.values_batch_stride, arrays.batch_count),
          .positions_row_stride = stride(arrays.positions_row_stride, arrays.rows),
          .positions_batch_stride = stride(arrays.positions_batch_stride, arrays.batch_count)};
}

int64_t search(Device& device, FormatJob job) {
  int64_t first = -1;
  if (job.extents.empty()) return first;
  job.first_bad = device.verdict();
  device.clear_verdict(job.first_bad);
  device.run(job);
  device.copy(&first, job.first_bad, sizeof first);
  return first;
}

void check_2_4(Device& device, const Operand& dense, int64_t* first_bad) {
  if (first_bad != nullptr) {
    device.clear_verdict(first_bad);
    return run_on(device, dense, {.task = FormatTask::check, .first_bad = first_bad});
  }
  const int64_t bad = search(device, {.task = FormatTask::check, .extents = dense.extents, .dense = dense.view});
  if (bad < 0) return;
  const auto groups = ceil_div<int64_t>(dense.extents.cols, 4);
  const int64_t row = bad / groups;
  refuse_group("dense", dense.extents, row / dense.extents.rows, row % dense.extents.rows, bad % groups);
}

void prune_2_4(Device& device, const Operand& dense, lacuna_prune prune, const View& pruned) {
  if (prune == LACUNA_PRUNE_NONE) check_2_4(device, dense);
  run_on(device, dense, {.task = FormatTask::prune, .by_tiles = prune == LACUNA_PRUNE_TILE, .pruned = pruned});
}

void compress_2_4(Device& device, const Operand& dense, lacuna_prune prune, const Structured& arrays,
                  int64_t* first_bad) {
  if (prune == LACUNA_PRUNE_NONE) {
    check_2_4(device, dense, first_bad);
  } else if (first_bad != nullptr) {
    device.clear_verdict(first_bad);
  }
  const bool by_tiles = prune == LACUNA_PRUNE_TILE;  // the strip rule drops nothing from a matrix that is 2:4
  run_on(device, dense, {.task = FormatTask::compress, .by_tiles = by_tiles, .arrays = arrays, .first_bad = first_bad});
}

void expand_2_4(Device& device, const Structured& arrays, const Operand& dense) {
  run_on(device, dense, {.task = FormatTask::expand, .arrays = arrays});
  if (arrays.type != dense.view.type) run_on(device, dense, {.task = FormatTask::to_ocp});  // the arrays were recoded
}

}  // namespace lacuna
