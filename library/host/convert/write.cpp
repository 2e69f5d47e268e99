// From bands of entries into each format.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "common/layout.hpp"
#include "formats/allocation.hpp"
#include "formats/group.hpp"
#include "formats/weights.hpp"
#include "host/convert/converter.hpp"
#include "host/convert/selector.hpp"

namespace lacuna::host {
namespace {

// Only an update can meet this, whose arrays were sized for the pattern as it was.
[[noreturn]] void refuse_new_pattern() {
  fail(LACUNA_INVALID_VALUE, "the pattern of sparse has changed since it was optimised");
}

class Writer {
 public:
  explicit Writer(const Matrix& to) : extents_(to.extents), elements_(to.type) {}

  void write(const View& dense, Band& band) const {
    clear(dense, extents_.cols, band);
    for (const auto& [row, col, value] : band.entries) elements_.store(dense, dense.index(band.item, row, col), value);
  }

  void write(const Compact& bitmap, Band& band) const {
    for (const auto& [row, col, value] : band.entries) {
      const int64_t place = formats::place_in_bitmap(bitmap, band.item, row, col);
      if (place < 0) refuse_new_pattern();
      elements_.store(bitmap.values, place, value);
    }
  }

  void write(const Structured& arrays, Band& band) const {
    const View positions = positions_of(arrays);
    clear(values_of(arrays), values_per_row(extents_.cols), band);
    for (int64_t row = band.first_row; row < band.end_row; ++row) {
      std::fill_n(arrays.positions + positions.index(band.item, row, 0), position_bytes_per_row(extents_.cols),
                  formats::empty_nibble * 0x11);
    }
    for (auto first = band.entries.begin(); first != band.entries.end();) {
      const auto end = std::find_if(first, band.entries.end(), [&](const Entry& entry) {
        return entry.row != first->row || entry.col / 4 != first->col / 4;
      });
      write_group(arrays, band.item, {first, end});
      first = end;
    }
  }

  void write(const Csr& csr, Band& band) const {
    int64_t place = csr.offsets.at(band.item, band.first_row);
    if (place + std::ssize(band.entries) != csr.offsets.at(band.item, band.end_row)) refuse_new_pattern();
    for (const Entry& entry : band.entries) {
      csr.indices.set(band.item, place, entry.col);
      elements_.store(csr.values, place++, entry.value);
    }
  }

  void write(const BlockedEll& ell, Band& band) const {
    const int64_t size = ell.block_size;
    clear(ell.values, ell.width * size, band);
    for (int64_t slot = band.first_row / size * ell.width; slot < ceil_div(band.end_row, size) * ell.width; ++slot) {
      ell.indices.set(band.item, slot, empty_slot - ell.indices.base);
    }
    band.for_each_block_row(size, [&](int64_t index, std::span<Entry> entries) {
      BlockColumns columns(entries, size);
      if (columns.size() > ell.width) refuse_new_pattern();
      for (int64_t slot = 0; slot < columns.size(); ++slot) {
        ell.indices.set(band.item, index * ell.width + slot, columns[slot]);
      }
      for (const auto& [row, col, value] : entries) {
        const int64_t slot = columns.slot_of(col);
        elements_.store(ell.values, ell.values.index(band.item, row, (slot - columns[slot]) * size + col), value);
      }
    });
  }

  static void write(const auto& /*arrays*/, Band& /*band*/) {
    fail(LACUNA_INTERNAL_ERROR, "an imported layout cannot be written");
  }

 private:
  void clear(const View& view, int64_t cols, const Band& band) const {
    const int bytes = size_of(view.type);
    if (view.col_stride == 1 && cols > 0) {
      for (int64_t row = band.first_row; row < band.end_row; ++row) {
        std::memset(view.data + view.index(band.item, row, 0) * bytes, 0, cols * bytes);
      }
      return;
    }
    for (int64_t col = 0; col < cols; ++col) {
      for (int64_t row = band.first_row; row < band.end_row; ++row) {
        elements_.store(view, view.index(band.item, row, col), {});
      }
    }
  }

  void write_group(const Structured& arrays, int64_t item, std::span<Entry> entries) const {
    const int64_t row = entries[0].row;
    const int64_t group = entries[0].col / 4;
    if (entries.size() > 2) {  // stored zeros give way
      entries = {entries.begin(), std::remove_if(entries.begin(), entries.end(),
                                                 [&](const Entry& entry) { return elements_.is_zero(entry.value); })};
    }
    if (entries.size() > 2) refuse_group("the matrix", extents_, item, row, group);
    if (entries.empty()) return;

    const uint32_t nibble = formats::nibble_for(1U << entries[0].col % 4 | 1U << entries.back().col % 4);
    const View values = values_of(arrays);
    for (const Entry& entry : entries) {
      elements_.store(values, values.index(item, row, 2 * group + (entry.col % 4 == nibble % 4 ? 0 : 1)), entry.value);
    }
    uint8_t& byte = arrays.positions[positions_of(arrays).index(item, row, group / 2)];
    const int shift = group % 2 == 0 ? 0 : 4;
    byte = (byte & ~(15 << shift)) | nibble << shift;
  }

  Dimensions extents_;
  Elements elements_;
};

void write_all(const Selector& selector, const Matrix& to) {
  const Writer writer(to);
  selector.for_each_band(
      [&](Band& band) { std::visit([&](const auto& arrays) { writer.write(arrays, band); }, to.arrays); });
}

}  // namespace

Csr csr_with_counts(const Matrix& shape, int64_t* counts, const IndexForm& form, bool has_values, Arena& result) {
  const int64_t offsets = shape.extents.batch * shape.extents.rows + 1;
  std::partial_sum(counts, counts + offsets, counts);
  const Csr csr = allocate_csr(shape, counts[offsets - 1], form, has_values, result);
  for (int64_t place = 0; place < offsets; ++place) csr.offsets.set(0, place, counts[place]);
  return csr;
}

Csr HostConverter::to_csr(const Matrix& from, const Selection& selection, const IndexForm& form, Arena& result,
                          Arena& scratch) {
  const Selector selector(from, selection, *team_, scratch);
  const int64_t rows = from.extents.rows;
  auto* counts = scratch.array_of<int64_t>(from.extents.batch * rows + 1);
  std::fill_n(counts, from.extents.batch * rows + 1, 0);
  selector.for_each_band([&](Band& band) {
    band.for_each_block_row(
        1, [&](int64_t row, std::span<Entry> entries) { counts[band.item * rows + row + 1] = std::ssize(entries); });
  });
  const Csr csr = csr_with_counts(from, counts, form, true, result);
  write_all(selector, {from.extents, from.type, csr});
  return csr;
}

BlockedEll HostConverter::to_blocked_ell(const Matrix& from, const Selection& selection, const IndexForm& form,
                                         Arena& result, Arena& scratch) {
  const Selector selector(from, selection, *team_, scratch);
  const int64_t size = selection.block_size;
  std::atomic<int64_t> widest = 0;
  selector.for_each_band([&](Band& band) {
    band.for_each_block_row(size, [&](int64_t /*index*/, std::span<Entry> entries) {
      const int64_t width = BlockColumns(entries, size).size();
      for (int64_t seen = widest; seen < width && !widest.compare_exchange_weak(seen, width);) continue;
    });
  });

  const BlockedEll ell = allocate_blocked_ell(from, size, widest, form, result);
  write_all(selector, {from.extents, from.type, ell});
  return ell;
}

void HostConverter::fill(const Matrix& from, const Selection& selection, const Matrix& to, Arena& scratch) {
  const Selector selector(from, selection, *team_, scratch);
  // A dense matrix may be the caller's, which a refusal leaves as it was. A first reading finds any such cause.
  if (std::holds_alternative<View>(to.arrays) && !selection.values_only) selector.for_each_band([](Band& /*band*/) {});
  write_all(selector, to);
}

}  // namespace lacuna::host
