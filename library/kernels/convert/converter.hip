// One translation unit, since each costs the build seconds for every target.
#include "formats/allocation.hpp"
#include "formats/compact_job.hpp"
#include "kernels/convert/converter.hpp"
#include "kernels/convert/selection.hpp"
#include "kernels/convert/validator.hpp"
#include "kernels/convert/writer.hpp"

namespace lacuna {

using namespace gpu;

void launch_compact_job(const CompactJob& job, void* stream) {
  for_each(job.steps(), stream, [=] __device__(int64_t step) {
    if (job.run(step)) return;
    atomicMin(reinterpret_cast<unsigned long long*>(job.first_bad), static_cast<unsigned long long>(step));
  });
}

std::optional<Fault> GpuConverter::validate(const Matrix& matrix, Arena& scratch) {
  Queue queue(ordinal_, stream_, scratch);
  return std::visit([&](const auto& arrays) { return Validator(queue, matrix.extents).find(arrays); }, matrix.arrays);
}

Census GpuConverter::inspect(const Matrix& matrix, Arena& scratch) {
  Queue queue(ordinal_, stream_, scratch);
  const Entries entries = entries_of(queue, matrix, true);
  const int64_t crowded = queue.first_where(entries.keys.count - 2, [=] __device__(int64_t i) {
    const Spot first = entries.spot(i);
    const uint64_t distance = entries.keys[i + 2] - entries.keys[i];
    return first.col % 4 + distance < 4 && first.col + static_cast<int64_t>(distance) < entries.grid.extents.cols;
  });
  const auto band_entries = [=] __device__(int64_t band) {
    const int64_t cols = entries.grid.extents.cols;
    const int64_t end = formats::smaller((band + 1) * census_rows, entries.grid.lines());
    return entries.keys.rank_of(end * cols) - entries.keys.rank_of(band * census_rows * cols);
  };
  const int64_t repeats = entries.stored - entries.keys.count;  // all of which may be in one band
  Census census{
      .stored = entries.stored,
      .entries = entries.keys.count,
      .heaviest_band = queue.totals(ceil_div(entries.grid.lines(), census_rows), band_entries).largest + repeats,
      .is_2_4 = crowded < 0,
      .blockings = {}};
  // The heights of the matrix cores' tiles.
  Entries finer = entries;  // each size's blocks are found from the last one's
  for (const int64_t size : {16, 32, 64}) {
    const Blocks blocks = blocks_of(queue, finer, size == 16 ? size : 2);
    finer.grid = blocks.grid;
    finer.keys = blocks.keys;
    const Dimensions extents = matrix.extents;
    const auto area = [=] __device__(int64_t i) {
      const Spot block = blocks.grid.spot_of(blocks.keys[i]);
      return formats::smaller(size, extents.rows - block.row * size) *
             formats::smaller(size, extents.cols - block.col * size);
    };
    census.blockings.push_back({size, queue.totals(blocks.keys.count, area).sum, width_of(queue, blocks)});
  }
  return census;
}

Csr GpuConverter::to_csr(const Matrix& from, const Selection& selection, const IndexForm& form, Arena& result,
                         Arena& scratch) {
  Queue queue(ordinal_, stream_, scratch);
  const Entries entries = selected_entries(queue, from, selection);
  const Csr csr = allocate_csr(from, entries.keys.count, form, true, result);
  write_offsets(queue, entries.keys, from.extents.cols, entries.grid.lines(), csr.offsets);
  queue.each(csr.entries, [=] __device__(int64_t i) {
    csr.indices.set(0, i, entries.spot(i).col);
    entries.elements.store(csr.values, i, entries.value(i));
  });
  queue.wait();
  return csr;
}

BlockedEll GpuConverter::to_blocked_ell(const Matrix& from, const Selection& selection, const IndexForm& form,
                                        Arena& result, Arena& scratch) {
  Queue queue(ordinal_, stream_, scratch);
  const Entries entries = selected_entries(queue, from, selection);
  const Blocks blocks = blocks_of(queue, entries, selection.block_size);
  const BlockedEll ell = allocate_blocked_ell(from, blocks.size, width_of(queue, blocks), form, result);
  write_slots(queue, blocks, ell);
  queue.fill_bytes(ell.values.data, 0, entries.grid.lines() * ell.values.row_stride * size_of(from.type));
  write_values(queue, entries, Writer({from.extents, from.type, ell}));
  queue.wait();
  return ell;
}

void GpuConverter::fill(const Matrix& from, const Selection& selection, const Matrix& to, Arena& scratch) {
  const auto* bitmap = std::get_if<Compact>(&to.arrays);
  if (selection.values_only) {
    const arch::CurrentGpu current(ordinal_);
    return bitmap != nullptr ? move_values(Reader(from), BitmapWriter{*bitmap}, stream_)
                             : move_values(Reader(from), Writer(to), stream_);
  }
  Queue queue(ordinal_, stream_, scratch);
  const Entries entries = selected_entries(queue, from, selection);
  const auto [rows, cols, batch] = to.extents;
  if (const auto* dense = std::get_if<View>(&to.arrays)) clear(queue, *dense, to.extents);
  if (const auto* arrays = std::get_if<Structured>(&to.arrays)) {
    write_positions(queue, entries, *arrays);
    clear(queue, values_of(*arrays), {rows, values_per_row(cols), batch});
  }
  if (bitmap != nullptr) {
    write_values(queue, entries, BitmapWriter{*bitmap});
  } else {
    write_values(queue, entries, Writer(to));
  }
  queue.wait();
}

Csr GpuConverter::sort_by_row(const Matrix& from, int64_t* permutation, Arena& result, Arena& scratch) {
  Queue queue(ordinal_, stream_, scratch);
  const Reader reader(from);
  const Places places = stored_places(queue, reader, true);
  const Grid lines{{from.extents.rows, 1, from.extents.batch}};
  const Keys unsorted = queue.list<uint64_t>(places.count, [=] __device__(int64_t i) {
    const Spot spot = reader[places[i]].spot;
    return lines.key_of({spot.item, spot.row, 0});
  });
  const Sorted sorted = queue.sort(unsorted, lines.last_key());
  const Csr csr = allocate_csr(from, places.count, {}, reader.has_values(), result);
  write_offsets(queue, sorted.keys, 1, lines.lines(), csr.offsets);
  queue.each(csr.entries, [=] __device__(int64_t i) {
    const Reader::Stored stored = reader[places[sorted.order[i]]];
    csr.indices.set(0, i, stored.spot.col);
    if (csr.values.data != nullptr) reader.elements.store(csr.values, i, reader.value(stored));
    if (permutation != nullptr) permutation[i] = stored.index;
  });
  queue.wait();
  return csr;
}

void GpuConverter::copy_values(const View& from, const int64_t* permutation, const View& to,
                               const Dimensions& extents) {
  const arch::CurrentGpu current(ordinal_);
  const Grid grid{extents};
  const formats::Elements elements(to.type);
  for_each(grid.lines() * extents.cols, stream_, [=] __device__(int64_t key) {
    const Spot spot = grid.spot_of(key);
    const int64_t place = to.index(spot.item, spot.row, 0) + spot.col;
    elements.store(to, place, elements.load(from, permutation != nullptr ? permutation[place] : place));
  });
}

}  // namespace lacuna
